"""English cues."""

FILLERS = "ok okay k and but so also please pls plz just oh well hmm btw anyway alright honestly"

PHRASES = {
    # Looks like a cue and is none.
    "neutral": """never mind, nevermind, picked up,
        don't|do_not know|see|think|understand|remember|recall|get|care|mind|worry
        |have, as|almost always, no worries|idea|problem|need|rush|thanks|clue|longer_needed,
        worth noting|mentioning, let's see|say|check|look|talk|discuss, next to|page|line|button, try|tries again,
        try catch, make|makes sense, if ever, right now, stop working|responding, non blocking, don't they|we,
        that|which was|is|were rolled_back|reverted, it's|it_is|its monday|tuesday|wednesday|thursday|friday,
        i never do|did|use|write|remember, be removed|dropped|deleted|reverted, next one,
        was|were still? waiting|blocked|stuck|pending, sorry i|my, i'm stuck, a|an|the|this todo""",
    # Talk that carries nothing.
    "chatter": """^ done|great|perfect|good|excellent|sure|thanks|thank_you|nice|cool|yes|yeah|yep|exactly
        |indeed $, ^ all done|set|good|green, ^ whoops|oops,
        ^ good|great catch|point|question|idea|call|choice|morning, ^ sounds good, ^ will do, ^ let me know,
        ^ have a good|nice, ^ no response""",
    "narration": """^ here's|here_is|here_are|below_is my|the|a|an|what|how|where,
        ^ now|first|next|then|finally|great|good|perfect? let me|let's, ^ now i need|have|see|understand|can, ^ now
        |first? i'll|i_will now? start|begin|check|read|look|run|add|update|fix|create|implement|wire|make|do,
        ^ now? i need to, ^ now add|update|check|run|fix|remove|create|verify|the|for, ^ i see, ^ wait $,
        ^ looking at, ^ i can now? see|explain|confirm, ^ i'll|i_will explore|investigate|analyze|analyse|help
        |review|take|examine|search|find|trace|verify|use_the, ^ checking|reading|running|investigating,
        ^ found it|the $|issue|problem""",
    "chore": """commit|committed|commits|push|pushed|rebase|rebased|lint|linter|linting|typo|typos|changelog
        |readme, bump|bumped|rename|renamed|reformat|formatting|pr|prs|pull_request|docstring|squash|stash,
        run|rerun the|all? tests|test|suite, tests|suite|checks|build all|still? pass|passes|passed|passing|green,
        all * pass, merge conflict|conflicts|main""",
    "if": """^ if|unless|suppose|imagine|assuming|whether, what if,
        someday|hypothetically|maybe|perhaps|might|probably, one|some day, out loud, just curious|wondering,
        out of curiosity, in theory, we|you|i could, would|wouldn't, ^ for example, ^ e.g, not sure""",
    "muses": """what if, someday|hypothetically|daydream, one|some day, out loud, just curious|wondering,
        out of curiosity""",
    "regret": "^ no|not_yet|not_today|not_really|unfortunately|sadly $, ^ unfortunately|sadly, i'm afraid, no luck",
    "asks": """^ why|how|what|what's|where|which|who|any_idea|any_ideas|ideas|options|thoughts,
        ^ is|are|does|did|should it|we|there|this|that|you|i|the, ^ do we|you|i|they, ^ remind me what|where|how|why,
        ^ explain|show_me|tell_me|whats|review|check_if
        |check_whether|check_why|check_the|look|investigate""",
    "request": "^ can|could|would|will you|we",
    "not": "not|no|never|nothing|none|neither|nor|isn't|aren't|wasn't|hasn't|haven't|didn't|doesn't|won't|without|yet",
    "pronoun": "^ it|it's|that|that's|this|they|they're|those|these|both|them|he|she|there's",
    "me": "^ i|i've|i'd|i'm, ^ *ed *",
    "did": "i|i've also? *ed|ran|made|put|wrote|set|took|left|built|kept|split|gave",
    "why": "^ why|how_come",
    "i": "i|i've|i'll|i'm",
    "we": "we|we're|we've|we'll|our|us|let's",
    "you": "you|you're|you've|your",
    "that": "that|that's|this|it|those|there",
    "would": "would|could|can|i'd|we'd|you'd|it'd",
    "must": "must|should|shouldn't|has_to|have_to|needs_to|want|i'd_like",
    "but": "but|though|however|although|except|whereas",
    "all": "all|any|anything|every|everything|everyone|only|nobody|at_most|at_least",
    "changes": "change|changed|updated|raised|lowered|increased|reduced|moved|switched",
    "now": "now *, now $",
    "was": "was|were|had|used_to|caused|cause|happens|happened|came_from|comes_from|previously",
    "because": "because|since|otherwise|due_to|so_that|as_it|turned_out|turns_out|the_reason|given_that|to_avoid",
    "verb": """is|are|now|will|uses|use|lives|live|goes|go|stays|stay|gets|get|runs|run|has|have|expires|expire
        |comes|come|was|were|switched|moved|must|should""",
    "uses": "use|uses|using|go_with|going_with|went_with|chose|picked",
    "for": "for",
    # What the user asks of every later session.
    "standing": """from now|here on, going forward, ^ in the? future, henceforth, as a rule,
        house|team|golden rule, ^ rule|convention|preference|remember $,
        our|the|my convention|rule|policy|style|preference is|here,
        i|we|user really|much|strongly? prefer|prefers|hate|dislike|insist, ^ prefer, i don't|do_not like|ever,
        ^ ever $, don't|do_not ever, never ever|again, you keep *ing, ^ stop|quit *ing, i told you, i've told you,
        how many times, say|tell it|you|this again|twice, ^ remember that|to_always|this|we,
        we|you|should|must always|never, as a habit, every single time, by default you,
        in this repo|project|codebase|team we, we don't|do_not use|do|allow|write, i always want,
        i never want you|to_see|any, non-negotiable, no exceptions, user said|asked|wants never|always|not""",
    "always": """across the board, always|never|everywhere|anywhere|in_anything|for_anything|before_anything
        |in_this_shop|whenever|every_time|each_time|every_new|any_new|all_new|belong|belongs, all of them,
        at all $, in general, only ever, in this repo|project|codebase, around here, must|mustn't""",
    "ban": """^ never|always *, ^ don't|do_not use|put|write|add|mock|hardcode|import|call|edit|log|push_to
        |commit_to, ^ avoid, ^ don't|do_not ever, ^ don't|do_not do *, ^ use|using * $ not|never, ^ no more,
        ^ only use""",
    "describes": """^ never|always *ed|in|the|a|an|on|at|been|got|went|saw|seen|had|was|is|seems|fails|works
        |returns|shows|gets|happens|comes|heard|thought, is|are|was|were|but|and|it's never *ed, ^ this means,
        always return|returns|fails|shows""",
    "don't": "^ don't|do_not|not, you shouldn't|should_not, i don't|do_not want, i'd rather, ^ leave * alone",
    "none": "^ no *",
    "scold": """^ no|nope|wrong|ugh|stop $, why is there, why did|are you, you *ed|put|wrote|left|did, i noticed,
        that's|this_is wrong|not, not like that, one thing""",
    "heeds": """^ understood|noted|sorry|apologies|got_it|agreed|fair|point_taken|my_mistake|my_bad|makes_sense,
        you're|you_are absolutely? right, i apologize|apologise, ^ will do""",
    "promises": """what i'll, i'll reach|go|use, from now|here on, going forward, in the? future,
        won't happen again, i won't, anything|everything|whatever else? i add|write|touch, from me,
        in|for future|later|new code|work|changes|commits|tests, next time i, the same way from, as standard,
        i'll|i_will|and_will always|never|keep|stick|remember|avoid|only, will use that|it|this""",
    "will": "i'll|i_will *, no more, from me",
    "passing": "yet|today|tonight|for_now|this_time|this_session|this_one|now_$|at_the_moment|here_only|until_i",
    # Choosing.
    "offers": """option|options|alternatively|alternative|alternatives|approaches|either|trade-off|tradeoff,
        a choice, you|we could|can either, ^ or *, two|three|four|few|several real|realistic|reasonable
        |possible? ways|routes|paths|choices|fixes|designs|candidates, which one|do|would|way|approach""",
    "advises": """recommend|recommendation|recommended|suggest|propose|proposal, i lean, i'd *, i would *,
        my pick|preference|vote|choice, the better|best|simplest|cleanest fit|option|choice|fix|way""",
    "assent": """^ yes|yeah|yep|yup|ya|y|sure|agreed|agree|fine|deal|lgtm|approved|go_$|do_it|do_that|do_both
        |ship_it, go ahead|for_it|with_that|with_it|with_your, sounds good|right|fine|great,
        let's do it|that|this, make it so, your call|suggestion|way|pick, works for me, that works, ^ i agree,
        ^ makes sense""",
    "declines": "^ no|nope|nah|neither|not_now|not_yet|later|skip|hold_off|wait $, not now|yet, leave it",
    "decided": """we|i|we've|i've|team have|has? decided|chose|chosen|settled|agreed|picked|opted,
        ^ decided|decision, decision is|was|made, let's|we'll|we_will|i'll|we're|we_are|i'm go|going|stick|sticking
        |stay|staying with, let's|we'll|we_will|we're_going_to|we_are_going_to use|store|keep|adopt|split
        |standardise|standardize, ^ go|going|went|stick|sticking|staying|stay with, we|i went with,
        we're|we_are using|keeping|adopting|going_to""",
    "recalled": "user has? decided|chose|approved|confirmed|selected|picked",
    "adopt": """^ use|adopt|store|put|keep|cap|limit|make_it|set, we use|store|keep|track,
        we should use|store|keep, i want, should|must|has_to|have_to be|use|go|live|expire""",
    "switch": """switch|switching|switched|migrate|migrating|migrated|replace|replacing|replaced|replaces|swap
        |swapped, ^ move, let's move, we're|are moving, moved to|from|off, instead of,
        use|using|with * *? instead, rather than, in place|favour|favor of, change|changed it? to|from,
        change of plan|plans, changed my|our mind, on second thought|thoughts, scratch that, ^ actually,
        go|going|went back to, after all $""",
    "state": """now *, is|are stored|kept|sent|saved|cached|capped|limited|served|handled|computed|tracked|fixed_at
        |set_to, lives|live|stay|stays|sit|sits in|on, go|goes out|through|into|via, is|are * *? now, from|by now,
        is|are *ed in|by|with|through|from|as|on|at|per|every|for, ended up, settled on, expire|expires after|in,
        defaults|default to, will be|use""",
    # What follows, or precedes, is given up.
    "drop": """instead of, rather than, in place of, no longer|more, away from,
        switch|switched|switching|moved|move|migrate|migrated|moving from|off,
        replace|replaced|replaces|replacing, rip|ripped|take|took|tear|tore out, drop|dropped|dropping|ditch
        |ditched|remove|removed|removing|delete|deleted|abandon|abandoned|scrap|scrapped|kill, get|got rid of,
        ^ not, stop|stopped using, forget about?, revert|reverted""",
    "gone": """is|are|was|were|been now|all|both? gone|out|removed|dropped|scrapped|deleted|retired|replaced
        |history|uninstalled, went with|away, no longer exists|used|runs, was a? mistake|wrong|my_call,
        has|have to go, rip|take|tear it|that|them out""",
    "keep": "stay|stays|untouched|unchanged|remains|remain|as_before",
    # Dead ends.
    "try": """try|tried|trying|attempt|attempted|experiment|experimented|spike|benchmark|benchmarked|prototyped
        |evaluated, see if|whether, give * a shot|go|try, what|how about, heard, saw|read|watched a|about|that *,
        swears by, something called, someone|colleague|friend said|suggested|recommended|mentioned,
        supposed to be, i gave * *? a|the|ten|some, worth a shot|try, be faster|better, ^ would * help""",
    "undone": """i|we|i've|we've|and|so have|then|also? dropped|binned|withdrew|withdrawn|shelved|unwound|reverted
        |abandoned|discarded|undid|scrapped|ditched|rejected, ^ reverted|abandoned|discarded|rejected|undone,
        rolled|roll it|that|this|them|everything? back, ruled it|that? out, backed|back it|that|this|them? out,
        backed|taken|took|pulled|ripped the * *? *? out, gave|giving up on, dead end,
        is|been reverted|rolled_back, was reverted, was|is abandoned because|in|for, decided against,
        i|we|and|so went|switched|am|are back to|on, i'm|we're|so not keeping|using|adopting|pursuing,
        didn't|did_not keep|adopt|merge, threw|thrown * *? away|out, took|taken|pulled it|that|them back? out,
        not|isn't in the tree|repo|branch""",
    "removed": "removed|dropped|deleted|uninstalled|restored|is_back|are_back|put_back|left_out|not_keeping|is_gone",
    "undo": "^ revert|undo|roll_back|rollback|scrap_it|scrap_that|drop_it|forget_it, put|change|switch it|that back",
    "futile": """not a|an? *? worth, not convincing|enough|a_win, little gain|benefit|point, didn't|doesn't|did_not
        |does_not|can't|cannot|won't|don't really|even? work|help|pay|scale|fit|support|handle|improve|fix,
        not|isn't|wasn't worth|viable|an_option|usable,
        no good|gain|difference|faster|better|improvement|benefit|measurable|use, made it|things|them worse,
        got|was|is|were|out even? worse|slower, incompatible|unusable|disappointing|unsuitable|overkill,
        poor|bad|wrong fit|result|results|tool, is|was poor, too slow|heavy|big|large|expensive|flaky|noisy""",
    "harm": """shaved|marginal|negligible|overhead|heavier, broke|breaks|broken|fails|failed|crashed|crashes|slower
        |worse|leaks|leaked|diverge|diverges|doubled|refuses|hangs|hung|regressed|deadlocks|deadlocked|lost|loses
        |only|barely|but|larger|bigger|can't|cannot|doesn't""",
    # Blockers.
    "blocked": """is|are|we're|i'm|still|remains|remain|stays|it's|^ still|currently|now? blocked|stuck|stalled
        |on_hold|parked|held_up|gated, going nowhere, ^ blocker|blockers,
        the|a|only|main|one|remaining|our blocker, blocked on, blocking us""",
    "waits": """wait|waits|waiting|awaiting|awaits|pending, depends|depend|hinges on,
        still with|under|in_review|no|not, under review, needs|need|requires|require|needed, has|have to,
        only * *? can, hasn't|haven't|has_not|have_not""",
    "can't": """off the table, out of my|our hands, can't|cannot|couldn't|can_not|could_not|unable|impossible
        |no_way|denied|refused|forbidden|403|401, won't work|be_able, nothing more? to|i_can|we_can do,
        not possible, no access|permission""",
    "until": "until|till|before_that|as_soon_as|once|without, wait|waits|waiting on|for",
    "outside": """approve|approves|approved|approval|sign-off|signoff|signs|signed|grant|grants|granted|admin
        |admins|vendor|supplier|provider|legal|finance|compliance|ops|devops|infra|dba|team|support|ticket|upstream
        |maintainer|maintainers|owner|manager|customer|partner|contract|licence|license|quota|credentials
        |certificate|access|permission|permissions|allowlist|whitelist|their|they|someone|somebody|account|board
        |renewed|renews|renewal|procurement|security|sysadmin|it_department|accountant|lawyer|client|provision
        |enable|enables|confirm|confirms|answer|answers|reply|replies|responds|agreement|invitation|hardware|budget
        |third-party|external|fixes|opens|department|office|review|releases|ships|publishes|sends|provides|supplies
        |delivers|issuing|api_key""",
    "resolved": """behind us, came good, out of the way, nothing is holding|blocking, unblocked|succeeded|resolved
        |approved|granted|renewed|arrived|lifted|raised|provisioned|whitelisted|allowlisted|accepted|cleared
        |restored|sorted|signed|bumped_our, came|went|come|gone through|in, got|have|received the|our *? *? access
        |key|keys|credentials|approval|certificate|cert|token|licence|license|codes, got|have access, is|are|been
        |now|got|was now? enabled|live|working|fixed|available|active|released|merged|in_place|valid|open
        |switched_on|turned_on|issued|back|in_$, works|working|succeeds|passes now|again,
        now works|succeeds|passes, finally *ed|sent|got|came|gave, gave|sent us,
        no longer blocked|blocks|blocking|a|waiting|stuck, signed off""",
    "when": "^ when|whenever|while|each_time",
    "by": "blocked|stuck|stalled|held_up on|by|behind",
    "still": "still|yet|until|once|when|waiting|pending|after",
    "done": """done|finished|implemented|added|built|wrote|written|created|complete|completed|shipped|fixed|ran
        |ready|deployed|migrated|landed|wired|updated|is_in|are_in|in_place|works""",
    # Next steps.
    "later": """when i'm|we're in|here again, are|is next $, ^ the|our next step|steps|task,
        tomorrow|tomorow|tmrw|tmr|tommorow, next session|time|week|sprint|up, ^ todo|to-do|to_do $|for|list|is,
        next|remaining step|steps|task|tasks|job|work, still need|have|needs to, still to do, left to do,
        what's left, when we|i pick|come|resume|get_back|continue|are_back, when i'm|we're back, top of the list,
        pick this|it|that up, remind me to, up next, first thing, ^ on|for? monday|tuesday|wednesday|thursday
        |friday we|we'll|i|i'll|let's|first|start|morning|$, for monday|later|next_time, the plan for,
        we'll|i'll pick|carry|continue up|on|with|from, we'll begin|start with|on|by, first job|task|item|up,
        next on|in the? list|line|agenda, on the list, after the holiday|vacation|release,
        after the weekend|holidays|break|lunch, in the morning, pending tasks|work, ^ remaining $""",
    "soon": """^ next|later, next $, on monday|tuesday|wednesday|thursday|friday,
        ^ monday|tuesday|wednesday|thursday|friday""",
    "then": """^ then|after_that|afterwards|after_it|after_which|second|secondly|followed_by|once_that,
        and then|after_that""",
    "recap": "summarize|summarise|recap|write_down|list_the|list_what",
    "owed": """you'll|you_will|you|someone|somebody still|also? need|needs|have|has|want to,
        remember|don't_forget to, still needs|has_to|to_be,
        needs|has to be run|tested|checked|verified|done|applied|deployed, yet to be,
        hasn't|haven't|not been? run|tested|tried|verified|started|deployed""",
    "milestone": """before|after|once this|it|you|we|the|that|it's? is? merge|merges|merged|merging|deploy|deploys
        |deployed|deploying|release|releasing|released|ship|ships|shipping|launch|lands|going_live|go_live|rollout""",
    "first": "first|start|starts|begin|begins",
    "behind": "after|afterwards|then|next|follows|second|behind|last|finally",
    "weekday": """monday|tuesday|wednesday|thursday|friday|monday's|tuesday's|wednesday's|thursday's|friday's
        |saturday|sunday|weekend""",
    "leaving": """enough for one|the day, ^ bye|goodbye|later $, i'm out|off|done, im out|off,
        have|got|need to run|go|leave|dash $, brain is, see you, time to go|stop, heading out|home|off,
        that's all|it|enough, call|calling it, wrap|wrapping up,
        done|enough|stop|stopping for today|the_day|now|tonight, signing|logging off, gotta go|run, good night,
        eod, stop|stopping here, what's left|next|remaining""",
    # Kinds of work.
    "bug": """bug|bugs|error|errors|fails|failing|failed|failure|broken|breaks|crash|crashes|crashing|exception
        |traceback|flaky|wrong|regression|fix|hangs|500s|leak|red|panic, not|isn't|doesn't|stopped working|work""",
    "refactor": """refactor|refactored|refactoring|rename|renamed|extract|extracted|simplify|simplified|cleanup
        |tidy|restructure|deduplicate|duplicated|reorganise|reorganize, clean up, dead code""",
    "feature": "add|implement|build|create|support_for|introduce|feature|integrate|wire_up|set_up|added|implemented",
    # Headings.
    "#next": "next step|steps|up|session, todo|to-do|to_do|remaining|pending|follow-ups|what's_left|still_to_do",
    "#decision": "decisions|decided, ^ decision $",
    "#blocker": "blocker|blockers|blocked",
    "#rejected": "rejected|abandoned|dead_ends|ruled_out|what_didn't_work|failed_approaches",
    "#preference": "preferences|conventions|user_feedback|user_constraints",
    "#summary": "summary|result|outcome|tl_dr",
    "#quoted": "user messages, code sections",
}

# Too common in talk about work to tell one subject from another.
COMMON = """something use now new still already test tests pass work works make get go run add change fix code
    file need want let keep like one two also back first next then tomorrow today time thing things way done yes
    ok okay yeah sure decide decided instead never always block blocked wait waiting until since every actually
    try tried switch move remove drop gone revert reverted step start begin come comes btw really well good old
    left see got put set take cannot"""
