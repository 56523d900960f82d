export const ROLES = ["lead", "sidekick"] as const;

export type Role = (typeof ROLES)[number];

export type Lifetime = "durable" | "invocation";

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** From the strictest to the freest. */
export const PERMISSION_MODES = ["ask", "edits", "auto", "all"] as const;
