import { HeadStart } from "../acp/builtin/head-start.ts";
import { readDocument } from "./config-document.ts";
import type { CommonOptions } from "./open-host.ts";
import { configFileOf } from "./places.ts";

/**
 * Starts the lead's process early, if it is the built-in agent. The settings are read unchecked, because the schema is
 * slow to load.
 */
export function startLeadEarly(home: string, options: CommonOptions): HeadStart | undefined {
  const { properties } = readDocument(configFileOf(options));
  const lead = properties.findLast(({ name }) => name.toLowerCase() === "fusion.lead.agent")?.value.value ?? "builtin";
  return lead === "builtin" ? new HeadStart({ home, cwd: process.cwd(), env: process.env }) : undefined;
}
