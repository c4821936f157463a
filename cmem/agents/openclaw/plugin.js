// cmem's plugin for OpenClaw, written by `cmem install openclaw` or for one run of `cmem start`.
// It passes events to `cmem hook openclaw`. No fault of cmem's reaches OpenClaw.
import { execFile, spawnSync } from "node:child_process";
import { join } from "node:path";

const SETTINGS = {}; // filled in by cmem
const [COMMAND, ...ARGS] = [...SETTINGS.cmem, "hook", "openclaw"];
const TIMEOUT = 10_000;
// OpenClaw loads a plugin several times in one process.
const shared = (globalThis[Symbol.for("cmem")] ??= { sessions: new Map() });

function ask(event, session, fields) {
  return new Promise((resolve) => {
    const child = execFile(COMMAND, ARGS, { timeout: TIMEOUT }, (error, output) => resolve(error ? "" : output));
    child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, ...session.about, ...fields }));
  }).catch(() => "");
}

function endAll() {
  for (const { about } of shared.sessions.values()) {
    spawnSync(COMMAND, ARGS, { input: JSON.stringify({ hook_event_name: "SessionEnd", ...about }), timeout: TIMEOUT });
  }
}

const isOwn = (key) => Boolean(key) && !new RegExp(SETTINGS.notOwn).test(key.replace(/^agent:[^:]*/, ""));

// The system prompt is built anew for every turn, so a session's brief is kept and given again.
async function open(api, { agentId, sessionKey, sessionId, workspaceDir }) {
  let session = shared.sessions.get(sessionKey);
  if (!session || session.about.session_id !== sessionId) {
    const { resolveAgentDir, resolveAgentWorkspaceDir } = api.runtime.agent;
    const about = {
      session_id: sessionId,
      session_key: sessionKey,
      transcript_path: join(resolveAgentDir(api.config, agentId), "openclaw-agent.sqlite"),
      cwd: workspaceDir ?? resolveAgentWorkspaceDir(api.config, agentId),
    };
    shared.sessions.set(sessionKey, (session = { about, cause: "startup" }));
    if (!process.listeners("exit").includes(shared.endAll)) process.on("exit", (shared.endAll = endAll));
  }
  session.brief ??= ask("SessionStart", session, { source: session.cause });
  return session;
}

function tell(event, key) {
  const session = shared.sessions.get(key);
  if (session && event === "SessionEnd") shared.sessions.delete(key);
  return session && ask(event, session).then(() => {});
}

function registerHooks(api) {
  api.on("before_prompt_build", async (event, context) => {
    const channel = context.messageProvider ?? context.channel ?? "webchat";
    if (!isOwn(context.sessionKey) || channel !== "webchat" || (context.trigger ?? "user") !== "user") return;
    const session = await open(api, context);
    const brief = await session.brief;
    const byHand = (context.inputProvenance?.kind ?? "external_user") === "external_user";
    const recall = byHand && (await ask("UserPromptSubmit", session, { prompt: event.currentUserMessage ?? event.prompt }));
    return { ...(brief && { appendSystemContext: brief }), ...(recall && { appendContext: recall }) };
  });
  api.on("agent_end", (_, context) => tell("Stop", context.sessionKey));
  api.on("session_end", (event, context) => tell("SessionEnd", event.sessionKey ?? context.sessionKey));
  api.on("after_compaction", (_, context) => {
    const session = shared.sessions.get(context.sessionKey);
    if (session) Object.assign(session, { brief: undefined, cause: "compact" });
  });
}

// The local terminal and `agent exec` load plugins but run none of their hooks.
function registerForTerminal(api) {
  api.registerMemoryPromptPreparation(async ({ agentId, agentSessionKey: sessionKey }) => {
    const brief = isOwn(sessionKey) && (await (await open(api, { agentId, sessionKey })).brief);
    return brief ? [brief] : [];
  });
  shared.listening ??= api.runtime.events.onAgentEvent(({ stream, data, sessionKey }) => {
    if (stream === "lifecycle" && ["end", "error"].includes(data?.phase)) tell("Stop", sessionKey);
  });
}

export default {
  id: "cmem",
  name: "cmem",
  register(api) {
    const words = process.argv.slice(2);
    const command = words.find((word) => ["chat", "terminal", "tui", "agent", "gateway"].includes(word));
    const local =
      ["chat", "terminal"].includes(command) ||
      (command === "tui" && words.includes("--local")) ||
      (command === "agent" && words[words.indexOf(command) + 1] === "exec");
    (local ? registerForTerminal : registerHooks)(api);
  },
};
