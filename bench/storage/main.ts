import { benchChats } from "./chats.ts";
import { benchSnapshots } from "./snapshots.ts";

// `npm run bench -- storage 1000` measures only trees of the sizes given.
const sizes = process.argv.slice(2).map(Number);
await benchChats();
await benchSnapshots(sizes.length > 0 ? sizes : [1000, 100_000]);
