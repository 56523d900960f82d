import type { ProviderOptions } from "../acp/provider.ts";
import type { ServerOptions } from "../conventions/servers/servers.ts";
import type { SettingKey } from "../fusion/model/settings.ts";
import type { Clock } from "../fusion/ports/clock.ts";
import type { Reviews } from "../workspace/review/reviews.ts";

/** What the editor or the CLI gives the shared host. */
export interface HostOptions extends ProviderOptions, Pick<ServerOptions, "fetch"> {
  /** This workspace's private storage. */
  stateDir: string;
  /** The file that holds the settings. An edit to it always asks. */
  configFile?: string;
  saveDefault(key: SettingKey, value: unknown): Promise<void>;
  /** False when nobody can be asked: every question is then declined. */
  attended: boolean;
  /** The chats' clock, if not the system's. */
  clock?: Clock;
  /** Only the editor reviews by hunk. One serves all sites. */
  reviews?: Reviews;
  /** Runs before each turn's snapshot; the editor saves the unsaved files below these folders here. */
  beforeTurn?(roots: string[]): Promise<void>;
}
