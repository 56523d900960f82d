import type { Budget } from "./budget.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import type { Inquiries } from "./inquiries.ts";
import type { ChatPorts } from "./ports.ts";
import type { Recorder } from "./recorder.ts";
import type { ChatSettings } from "./settings.ts";

/** What the parts of one chat share. */
export interface Services {
  ports: ChatPorts;
  recorder: Recorder;
  inquiries: Inquiries;
  budget: Budget;
  tracker: ChangeTracker;
  settings(): ChatSettings;
}
