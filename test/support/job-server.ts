/** A web server that logs each request, and notes its process id in the file `pid`. */
export const SERVER = `
const server = require("node:http").createServer((request, response) => {
  console.log("asked for " + request.url);
  response.end("served");
});
server.listen(0, "127.0.0.1", () => {
  console.log("listening");
  require("node:fs").writeFileSync("pid", String(process.pid));
});
`;
