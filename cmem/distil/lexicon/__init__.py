"""The phrases that signal each cue, a module a language. english.py says what each cue means.

Phrases are separated by a comma and white space, and written without accents or capitals. `a|b` is either word, `_`
joins the words of one alternative, `a?` is optional, `^` is the start of a clause, `$` is its end, `*` is any word and
`*ing` any word with that ending.
"""
