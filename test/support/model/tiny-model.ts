/** A GGUF model of one layer that llama-server loads. It is not trained: whatever it is asked, it says random letters. */

const WIDTH = 32;
const ALIGNMENT = 32;
const TEMPLATE = [
  "{% for tool in tools or [] %}[tool] {{ tool | tojson }}\n{% endfor %}",
  "{% for message in messages %}[{{ message.role }}] {{ message.content }}\n{% endfor %}",
  "{% if add_generation_prompt %}[assistant] {% endif %}",
].join("");

const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, place) => from + place);

/** By GGUF's token types. Every character is a token of its own. */
const VOCABULARY = [
  { type: 2, texts: ["<unk>"] },
  { type: 3, texts: ["<s>", "</s>"] },
  { type: 6, texts: range(0, 256).map((byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`) },
  { type: 1, texts: ["▁", ...range(0x21, 0x7f).map((code) => String.fromCharCode(code))] },
].flatMap(({ type, texts }) => texts.map((text) => ({ type, text })));

const bytesOf = (numbers: ArrayBufferView): Buffer => Buffer.from(numbers.buffer);
const u32 = (value: number): Buffer => bytesOf(Uint32Array.of(value));
const u64 = (value: number): Buffer => bytesOf(BigUint64Array.of(BigInt(value)));
const sized = (text: string): Buffer => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);

/** A value of the metadata, with GGUF's number for its type. */
interface Value {
  type: number;
  bytes: Buffer;
}

const count = (value: number): Value => ({ type: 4, bytes: u32(value) });
const integer = (value: number): Value => ({ type: 5, bytes: u32(value) });
const float = (value: number): Value => ({ type: 6, bytes: bytesOf(Float32Array.of(value)) });
const string = (value: string): Value => ({ type: 8, bytes: sized(value) });
const list = (items: Value[]): Value => ({
  type: 9,
  bytes: Buffer.concat([u32(items[0].type), u64(items.length), ...items.map(({ bytes }) => bytes)]),
});

export const TRAINED_WINDOW = 131_072;

const METADATA: Record<string, Value> = {
  "general.architecture": string("llama"),
  "llama.context_length": count(TRAINED_WINDOW),
  "llama.block_count": count(1),
  "llama.embedding_length": count(WIDTH),
  "llama.feed_forward_length": count(WIDTH),
  "llama.attention.head_count": count(1),
  "llama.attention.layer_norm_rms_epsilon": float(1e-5),
  "tokenizer.ggml.model": string("llama"),
  "tokenizer.ggml.tokens": list(VOCABULARY.map(({ text }) => string(text))),
  "tokenizer.ggml.token_type": list(VOCABULARY.map(({ type }) => integer(type))),
  "tokenizer.ggml.scores": list(VOCABULARY.map(() => float(0))),
  "tokenizer.chat_template": string(TEMPLATE),
};

/** Each row of a tensor holds one value throughout. The layer adds nothing, so `output` alone picks the tokens. */
const TENSORS: Record<string, number[]> = {
  token_embd: VOCABULARY.map(() => 1),
  output: VOCABULARY.map(({ text }) => (/^[a-z]$/.test(text) ? 1 : -1)),
  ...Object.fromEntries(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, [1]])),
  ...Object.fromEntries(
    ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map((name) => [
      `blk.0.${name}`,
      Array(WIDTH).fill(0),
    ]),
  ),
};

/** It never stops by itself, so cap its answers. */
export function tinyModel(): Buffer {
  const [metadata, tensors] = [Object.entries(METADATA), Object.entries(TENSORS)];
  const head = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(metadata.length)];
  for (const [key, { type, bytes }] of metadata) head.push(sized(key), u32(type), bytes);
  const weights: number[] = [];
  for (const [name, rows] of tensors) {
    const shape = rows.length === 1 ? [WIDTH] : [WIDTH, rows.length];
    const [asFloats, offset] = [u32(0), u64(weights.length * 4)];
    head.push(sized(`${name}.weight`), u32(shape.length), ...shape.map(u64), asFloats, offset);
    weights.push(...rows.flatMap((value) => Array(WIDTH).fill(value)));
  }
  const header = Buffer.concat(head);
  const padded = Buffer.concat([header], Math.ceil(header.length / ALIGNMENT) * ALIGNMENT);
  return Buffer.concat([padded, bytesOf(Float32Array.from(weights))]);
}
