export const ROLES = ["lead", "sidekick"] as const;

export type Role = (typeof ROLES)[number];

export type Lifetime = "durable" | "invocation";
