import { z } from "zod";
import { ROLES } from "../fusion/model/roles.ts";

// The host checks every message against these schemas. The page imports only their types, so zod stays out of it.

const role = z.enum(ROLES);

const draftItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), label: z.string(), text: z.string() }),
  z.object({ type: z.literal("image"), label: z.string(), mimeType: z.string(), base64: z.string() }),
  z.object({ type: z.enum(["file", "folder"]), label: z.string(), path: z.string() }),
  z.object({ type: z.enum(["problems", "terminal", "git"]), label: z.string() }),
]);

export const draftItemsSchema = z.array(draftItem);

/** An attachment, or a mention of something that is read when the message is sent. */
export type DraftItem = z.output<typeof draftItem>;

const fieldValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

const command = z.object({
  type: z.literal("command"),
  name: z.enum([
    "setUpProvider",
    "chooseLead",
    "chooseSidekick",
    "showLog",
    "newChat",
    "history",
    "permissionRules",
    "review",
    "restore",
    "undoRestore",
    "showComments",
    "sendCommentsToSidekick",
    "sendCommentsToLead",
    "fork",
    "applyWorktree",
    "undoApply",
    "makeBranch",
    "openWorktree",
    "openWorktreeTerminal",
    "discardWorktree",
  ]),
  /** Goes straight to this step of a chooser. */
  step: z.literal("model").optional(),
  target: z.partialRecord(z.enum(["turnId", "handoffId", "id", "text"]), z.string()).optional(),
});

const intent = z.discriminatedUnion("type", [
  command,
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("focus") }),
  z.object({ type: z.literal("typing") }),
  z.object({ type: z.enum(["choose-permissions", "choose-strategy"]) }),
  /** The `draft` intents that follow are this chat's. */
  z.object({ type: z.literal("open-draft"), chat: z.string() }),
  z.object({ type: z.literal("draft"), text: z.string(), items: draftItemsSchema.optional() }),
  z.object({
    type: z.literal("send"),
    text: z.string(),
    items: draftItemsSchema,
    delivery: z.enum(["steer", "queue"]),
  }),
  z.object({ type: z.literal("withdraw"), id: z.string() }),
  z.object({ type: z.enum(["stop", "stop-sidekick", "retry"]) }),
  z.object({ type: z.literal("compact"), role }),
  z.object({ type: z.literal("plan-mode"), on: z.boolean() }),
  z.object({ type: z.literal("go-ahead"), edited: z.string().optional() }),
  z.object({ type: z.literal("steer-sidekick"), text: z.string() }),
  z.object({ type: z.literal("pick"), role, optionId: z.string(), value: z.string() }),
  z.object({
    type: z.literal("answer"),
    id: z.string(),
    answer: z.object({ choice: z.string(), values: z.record(z.string(), fieldValue).optional() }).optional(),
  }),
  z.object({ type: z.literal("list-commands"), documents: z.boolean() }),
  z.object({ type: z.literal("search"), query: z.string() }),
  z.object({ type: z.literal("attach-selection") }),
  z.object({ type: z.literal("attach-files") }),
  z.object({ type: z.literal("attach-uris"), uris: z.array(z.string()) }),
  z.object({ type: z.literal("open-file"), path: z.string(), line: z.int().nonnegative().optional() }),
  z.object({ type: z.literal("overview") }),
  z.object({ type: z.literal("change-convention"), id: z.string(), action: z.string() }),
  z.object({ type: z.literal("open-convention"), id: z.string() }),
  z.object({ type: z.literal("open-body"), ref: z.string(), name: z.string() }),
  z.object({ type: z.literal("read-body"), ref: z.string() }),
  z.object({ type: z.literal("read-job"), id: z.int() }),
  z.object({ type: z.literal("stop-job"), id: z.int() }),
  z.object({ type: z.literal("open-port"), id: z.int(), port: z.int() }),
  z.object({ type: z.literal("unfold-tasks"), open: z.boolean() }),
  z.object({ type: z.literal("show-task"), id: z.string(), inTab: z.boolean() }),
  z.object({ type: z.literal("stop-task"), id: z.string() }),
  z.object({ type: z.literal("dismiss-tasks"), ids: z.array(z.string()) }),
  z.object({ type: z.literal("copy"), text: z.string() }),
]);

export const envelopeSchema = z.object({
  intent,
  /** Asks for a `reply`. */
  requestId: z.number().optional(),
});

export type Intent = z.output<typeof intent>;
export type CommandIntent = z.output<typeof command>;
export type Envelope = z.output<typeof envelopeSchema>;
