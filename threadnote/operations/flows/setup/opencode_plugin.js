// threadnote's hooks for OpenCode. `threadnote install` writes this file, and replaces any edits.
// It passes each event to `threadnote hook`, in the shape that Claude Code would give it.
import { spawn } from "node:child_process"
import { mkdtemp, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"

const COMMAND = []
const TIMEOUT_MS = 15_000

// What the hook has to say, or "". No failure of it may reach the agent.
function runHook(moment, event) {
  return new Promise((resolve) => {
    const [program, ...words] = COMMAND
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MS, windowsHide: true }
    const child = spawn(program, [...words, "--event", moment], options)
    const chunks = []
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.on("error", () => resolve("{}"))
    child.on("close", () => resolve(Buffer.concat(chunks).toString()))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
    .then((output) => JSON.parse(output).additionalContext ?? "")
    .catch(() => "")
}

function typedIn(parts) {
  const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
  // `opencode run` puts quotation marks around a prompt that was given as one argument.
  const bare = (text) => /^"((?:\\"|[^"])*)"$/.exec(text)?.[1].replaceAll('\\"', '"') ?? text
  return typed.map((part) => bare(part.text)).join("\n")
}

export const Threadnote = async ({ client, directory }) => {
  const parents = new Map()
  const started = new Set()
  // The sessions whose turn has gone on at our request, and those whose turn was cut short.
  const mustStop = new Set()
  const ending = new Set()
  // `opencode run` exits as its turn ends, so it could not go on. An attached one has a server.
  const canGoOn = !process.argv.includes("run")

  async function rootOf(id) {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data?.parentID)
    return parents.get(id) ? rootOf(parents.get(id)) : id
  }

  // A subagent has a session of its own, under its parent's.
  async function hook(moment, id, fields = {}) {
    const root = await rootOf(id).catch(() => id)
    const agent = root === id ? {} : { agent_id: id }
    if (moment === "start" && root !== id) moment = "subagent"
    return runHook(moment, { session_id: root, cwd: directory, ...agent, ...fields })
  }

  // OpenCode keeps no transcript file, so what was said is put in one for as long as the hook runs.
  async function takeSnapshot(moment, id, messages) {
    const said = messages.filter(({ info }) => info.summary !== true)
    const lines = said.map(({ info, parts }) => ({ type: info.role, content: typedIn(parts) }))
    const folder = await mkdtemp(join(tmpdir(), "threadnote-"))
    try {
      const path = join(folder, "transcript.jsonl")
      await writeFile(path, lines.map((line) => JSON.stringify(line)).join("\n"))
      await hook(moment, id, { transcript_path: path })
    } finally {
      await rm(folder, { recursive: true, force: true })
    }
  }

  async function messagesOf(id) {
    return (await client.session.messages({ path: { id } })).data ?? []
  }

  async function endTurn(id) {
    if ((await rootOf(id)) !== id) return
    const messages = await messagesOf(id)
    const hasToStop = mustStop.delete(id) || !canGoOn
    // Nothing tells a plugin that a session is over, so each turn leaves its snapshot.
    await takeSnapshot("pause", id, messages)
    const text = await hook("stop", id, { stop_hook_active: hasToStop })
    if (!text) return
    mustStop.add(id)
    const { agent, model } = messages.findLast(({ info }) => info.role === "user").info
    const parts = [{ type: "text", text, synthetic: true }]
    await client.session.promptAsync({ path: { id }, body: { agent, model, parts } })
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const isFirst = !started.has(sessionID)
      started.add(sessionID)
      const brief = isFirst ? await hook("start", sessionID) : ""
      const notes = await hook("prompt", sessionID, { prompt: typedIn(parts) })
      const text = [brief, notes].filter(Boolean).join("\n\n")
      // Parts are ordered by id, and this one follows the user's own.
      const id = `${parts.at(-1)?.id ?? "prt_"}z`
      const part = { id, sessionID, messageID: message.id, type: "text", text, synthetic: true }
      if (text) parts.push(part)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const response = { output: result?.output, exit_code: result?.metadata?.exit }
      const fields = { tool_name: tool, tool_input: args, tool_response: response }
      const text = await hook("tool", sessionID, fields)
      if (!text || !result) return
      // The result of an MCP server's tool is a list of parts.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output = `${result.output ?? ""}\n\n${text}`
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await messagesOf(sessionID)
        .then((messages) => takeSnapshot("compact", sessionID, messages))
        .catch(() => {})
    },

    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      if (type === "session.error" && id) mustStop.add(id)
      if (type !== "session.idle" || !started.has(id)) return
      const work = endTurn(id).catch(() => {})
      ending.add(work)
      await work
      ending.delete(work)
    },

    dispose: () => Promise.all(ending),
  }
}
