import type { VNode } from "preact";
import { ROLES } from "../../fusion/model/roles.ts";
import { Button, Icon } from "../controls.tsx";
import { runCommand } from "../host.ts";
import { isChat, surroundings, watchChat } from "../store.ts";

function SetUp(): VNode {
  const servers = surroundings.value.localServers ?? [];
  const names = [...new Set(servers.map(({ name }) => name))];
  return (
    <div class="set-up">
      <p>
        {servers.length > 0
          ? `${new Intl.ListFormat("en").format(names)} ${names.length > 1 ? "are" : "is"} running on this machine. A local model is free: use it for the sidekick, or for both roles.`
          : "To begin, give Fusion a provider's API key or the address of a local server."}
      </p>
      {servers.map(({ name, baseUrl }, place) => (
        <Button
          key={baseUrl}
          label={`Use ${name}${names.length < servers.length ? ` on Port ${new URL(baseUrl).port}` : ""}`}
          look={place === 0 ? "primary" : "secondary"}
          onClick={() => runCommand("setUpProvider", { id: baseUrl })}
        />
      ))}
      <Button
        label="Set Up Provider"
        look={servers.length > 0 ? "secondary" : "primary"}
        onClick={() => runCommand("setUpProvider")}
      />
      <Button label="Use an Installed Agent" look="secondary" onClick={() => runCommand("chooseLead")} />
    </div>
  );
}

function Hints(): VNode {
  const [root, ...others] = surroundings.value.roots ?? [];
  const { worktree } = watchChat();
  return (
    <ul class="hints">
      {root && (
        <li title={worktree?.path ?? root.path}>
          <Icon name={worktree ? "git-branch" : "folder"} />
          <span>
            Works in {worktree && "its own copy of "}
            <strong>{root.name}</strong>
            {!worktree && others.length > 0 && `, and can reach ${others.map(({ name }) => name).join(", ")}`}
          </span>
        </li>
      )}
      <li>
        <kbd>@</kbd> <span>adds files, problems, terminal or git</span>
      </li>
      <li>
        <kbd>/</kbd> <span>lists the commands</span>
      </li>
    </ul>
  );
}

/** Stands in an empty chat. */
export function Welcome(): VNode | null {
  const { entries, settings } = watchChat();
  if (entries.length > 0 || !isChat.value) return null;
  const roles = settings?.enabled === false ? (["lead"] as const) : ROLES;
  const needsProvider =
    surroundings.value.providerReady === false && roles.some((role) => settings?.[`${role}.agent`] === "builtin");
  return (
    <div class="welcome">
      <div class="emblem" aria-hidden="true" />
      <h2>What shall we build?</h2>
      <p>A strong lead plans and reviews. A cheaper sidekick reads, edits and runs the tests.</p>
      {needsProvider ? <SetUp /> : <Hints />}
    </div>
  );
}
