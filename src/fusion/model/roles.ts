export const ROLES = ["lead", "sidekick"] as const;

export type Role = (typeof ROLES)[number];

/**
 * What a role may do at most, whatever the permission policy would allow. `plan` is `readonly` for a role that is to
 * answer with a plan.
 */
export type Access = "full" | "plan" | "readonly";

export type Lifetime = "durable" | "invocation";

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** From the strictest to the freest. */
export const PERMISSION_MODES = ["ask", "edits", "auto", "all"] as const;
