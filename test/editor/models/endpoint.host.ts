import assert from "node:assert/strict";
import { serveModels } from "../../../src/editor/models/endpoint.ts";

describe("the endpoint for the editor's own models", () => {
  it("listens on loopback, wants its key, and names a model that the editor lacks", async () => {
    const { baseUrl, key, close } = await serveModels();
    const post = async (token, body) => {
      const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body };
      const response = await fetch(`${baseUrl}/chat/completions`, request);
      return [response.status, (await response.json()).error.message];
    };
    const body = JSON.stringify({ model: "nobody/x", messages: [] });
    try {
      assert.match(baseUrl, /^http:\/\/127\.0\.0\.1:/);
      for (const token of ["", "0".repeat(key.length)]) assert.deepEqual(await post(token, body), [401, "Wrong key."]);
      assert.equal((await post(key, "{"))[0], 400);
      assert.deepEqual(await post(key, body), [404, "The editor has no model nobody/x."]);
    } finally {
      close();
    }
  });
});
