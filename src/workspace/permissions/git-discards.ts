const FORCES_OR_DELETES = /^(-[a-zA-Z]*[dfBCDM][a-zA-Z]*|--(d|forc|prun|mir).*|[+:].*)$/;

/** By subcommand, the arguments with which git discards branches, tags, stashes or the means to get them back. */
const DISCARDS: [subcommand: RegExp, argument: RegExp][] = [
  [
    /^(checkout|switch|restore|branch|tag|stash|merge|cherry-pick|revert|fetch|pull|push|update-ref)$/,
    FORCES_OR_DELETES,
  ],
  [/^(fetch|pull)$/, /^-[a-z]*[pP]/],
  [/^(stash|reflog|remote|notes)$/, /^(drop|clear|expire|delete|remove|rm|prune)$/],
  [/^gc$/, /^--p/],
];

/** Restore cannot bring these back, so no rule for git's everyday commands stretches to them. */
export function discardsInGit([subcommand = "", ...args]: string[]): boolean {
  return DISCARDS.some(([name, argument]) => name.test(subcommand) && args.some((arg) => argument.test(arg)));
}
