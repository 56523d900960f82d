export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function cannotEnforceReadonly(label: string): string {
  return `${label} cannot be kept from writing, so it cannot work read-only. Choose another agent for that.`;
}
