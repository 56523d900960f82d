import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { hostOf, pageAddress } from "../../../src/builtin/web/address.ts";
import { download } from "../../../src/builtin/web/download.ts";
import { markdownOf } from "../../../src/builtin/web/markdown.ts";
import { closeSites, page, redirect, startSite } from "./site.ts";

const { signal } = new AbortController();
const convert = (html) => markdownOf(html, new URL("http://docs.test/guide/start"), signal);
const get = (url, options = {}) => download(new URL(url), { signal, permit: async () => {}, ...options });

describe("a page as Markdown", () => {
  it("is its main content, with absolute links, code and tables", async () => {
    const html = `<!doctype html><title>Site</title><style>p{}</style><header>Logo</header><nav><a href=/>Home</a></nav>
      <div>Cookies</div><main><header><h1>Start</h1></header>
      <p>Set API_KEY on List&lt;T&gt; &amp; caf&eacute;, see <a href="..&#x2F;a_b?x=1&amp;y=2">this</a>.<br><img alt=Map src=m.png>
      <pre><code class="language-ts"><span>if (a &lt; b) {</span>\n  x_y("\\n");\n}</code></pre>
      <table><tr><th>A<th>B<tr><td><code>1|2</code><td>3</table><script>track("</main>")</script></main><footer>Legal</footer>`;
    assert.equal(
      await convert(html),
      [
        "# Start",
        "Set API_KEY on List<T> & café, see [this](http://docs.test/a_b?x=1&y=2).  \n![Map](http://docs.test/guide/m.png)",
        '```ts\nif (a < b) {\n  x_y("\\n");\n}\n```',
        "| A | B |\n| --- | --- |\n| `1\\|2` | 3 |",
      ].join("\n\n"),
    );
  });

  it("is all of it without a main part, under its title, with links from its base", async () => {
    const html = `<title>Old\n page</title><base href="/v1/"><nav>Menu</nav><dl><dt>Term<dd><a href=x>Link</a></dl><footer>Legal`;
    assert.equal(await convert(html), "# Old page\n\nTerm\n\n[Link](http://docs.test/v1/x)");
  });

  it("keeps folded answers and other tabs, without icons and buttons that copy", async () => {
    const html = `<main><h3><button><div>How do I reset?</div><i aria-hidden="true">expand_more</i></button></h3>
      <div aria-hidden="true">Run reset</div><p>Press <button>Save</button>.<a aria-hidden="true" href="#a">#</a></p>
      <div><button role=tab>npm</button><button role=tab>yarn</button></div><div><button><b>Copy</b> code</button>
      <pre><code><div aria-hidden="true">1</div>yarn add<button>Run</button></code></pre>
      <div class="line-numbers-wrapper" aria-hidden="true">1</div></div>`;
    assert.equal(
      await convert(html),
      "### How do I reset?\n\nRun reset\n\nPress Save.\n\nnpm yarn\n\n```\nyarn add\n```",
    );
  });

  it("keeps the text's own headers and asides without a main part, and what stands in for scripts", async () => {
    const html = `<header>Logo</header><aside><h2>Menu</h2><a href=a>First page</a></aside><header><h1>Guide</h1></header>
      <section><header><h2>Install</h2></header><footer>Since 2.0</footer></section>
      <aside class="warning">Deletes <a href=d>data</a></aside><noscript><img src=pixel>A post</noscript><footer>Legal</footer>`;
    assert.equal(
      await convert(html),
      "# Guide\n\n## Install\n\nSince 2.0\n\nDeletes [data](http://docs.test/guide/d)\n\nA post",
    );
    assert.equal(await convert("<header>Never closed<main>Text</main>"), "Text");
  });

  it("passes over an empty main part, and keeps the lines of highlighted code together", async () => {
    const html =
      "<main> <div></div> </main><pre><code><div>one<br></div><div><br></div><div>  two</div><div>three</div></code></pre>";
    assert.match(await convert(html), /^```\none\n\n {2}two\nthree\n+```$/);
  });

  it("loses nothing of a long one, and refuses endless nesting", async () => {
    const lines = Array.from({ length: 6000 }, (_, n) => `Line **${n}** here`);
    const html = lines.map((line) => `<p>${line.replace(/\*\*(\d+)\*\*/, "<b>$1</b>")}</p>`).join("");
    assert.equal(await convert(html), lines.join("\n\n"));
    await assert.rejects(convert("<div>".repeat(100_000)), /nested more than 5000 deep/);
  });

  it("is given up at a stop", async () => {
    const stopping = new AbortController();
    setImmediate(() => stopping.abort());
    const converting = markdownOf("<p>Text</p>".repeat(50_000), new URL("http://docs.test"), stopping.signal);
    await assert.rejects(converting, { name: "AbortError" });
  });
});

describe("a download", () => {
  afterEach(closeSites);

  it("names hosts apart, and takes only the addresses of pages", () => {
    const hosts = [
      "https://Docs.test./a",
      "http://docs.test",
      "http://docs.test:443",
      "http://localhost",
      "https://0x7f.1",
    ];
    assert.deepEqual(
      hosts.map((url) => hostOf(pageAddress(url))),
      ["docs.test", "docs.test", "docs.test:443", "localhost:80", "127.0.0.1:443"],
    );
    for (const url of ["file:///a", "data:text/plain,a", "docs.test/a"])
      assert.throws(() => pageAddress(url), /Only http/);
    assert.throws(() => pageAddress("http://me:word@docs.test"), /password/);
    assert.throws(() => pageAddress("http://*.docs.test"), /not a host name/);
  });

  it("reads the declared charset", async () => {
    const { url } = await startSite({
      "/header": page('Text/Plain; Charset="ISO-8859-1"', Buffer.from("caf\xe9 \x80", "latin1")),
      "/meta": page("text/html", Buffer.from("<meta charset=shift_jis>\x93\xfa", "latin1")),
      "/mark": page("text/plain", Buffer.from("\ufeffcafé", "utf16le")),
      "/quoted": page("text/markdown", "<meta charset=shift_jis> é"),
      "/untyped": page("", "é"),
    });
    const texts = [];
    for (const path of ["header", "meta", "mark", "quoted", "untyped"]) texts.push((await get(`${url}/${path}`)).text);
    assert.deepEqual(texts, ["café €", "<meta charset=shift_jis>日", "café", "<meta charset=shift_jis> é", "é"]);
  });

  it("refuses what is binary, too large, too slow or never arrives anywhere", async () => {
    const { url } = await startSite({
      "/pdf": page("application/pdf", "%PDF"),
      "/bytes": page("application/octet-stream", Buffer.from([1, 0, 2])),
      "/packed": (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("a".repeat(11e6))),
      "/slow": (response) => response.write("a"),
      "/loop": redirect("/loop"),
      "/file": redirect("file:///a"),
    });
    await assert.rejects(get(`${url}/pdf`), /binary file \(application\/pdf\)/);
    await assert.rejects(get(`${url}/bytes`), /binary file/);
    await assert.rejects(get(`${url}/packed`), /limit of 10 MB/);
    await assert.rejects(get(`${url}/slow`, { patienceMs: 50 }), /limit of 0.05 s/);
    await assert.rejects(get(`${url}/loop`), /more than 10 times/);
    await assert.rejects(get(`${url}/file`), /Only http/);
  });

  it("asks about the local address that a name leads to, before it connects", async () => {
    const { port, host, seen } = await startSite({ "/": page("text/plain", "Hello") });
    const resolve = (_name, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]);
    const asked = [];
    const permit = async (_url, host) => void asked.push([host, seen.length]);
    assert.equal((await get(`http://docs.test:${port}`, { resolve, permit })).text, "Hello");
    assert.deepEqual(asked, [
      [`docs.test:${port}`, 0],
      [host, 0],
    ]);
  });
});
