// Another window: STATE_DIR NAME COUNT. It makes COUNT chats, adding a line to the chat "shared" after each,
// or with COUNT "hold" keeps "shared" open until it is killed.
import { ChatStore } from "../../src/store/chat-store.ts";
import { waitFor } from "../support/wait.ts";
import { said } from "./chats.ts";

const [stateDir, name, count] = process.argv.slice(2);
const store = new ChatStore({ stateDir, globalDir: stateDir, root: stateDir });
if (count === "hold") {
  (await store.open("shared")).journal.append(said(name));
  console.log("holding");
  process.stdin.resume();
}
for (let index = 0; index < Number(count); index++) {
  const own = store.create(`${name}${index}`);
  own.append(said(`${name}${index}`));
  await own.close();
  // Counting on from what was read repeats a number if two ever write at once.
  const { events, journal } = await waitFor(() => store.open("shared"));
  journal.append(said(`${events.length}`));
  await journal.close();
}
