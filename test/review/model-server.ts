import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * A model provider on loopback, for the real programs to talk to. `turn(n, request)` gives the nth reply: `{ status }`
 * for an error, `{ hangUp }`, `{ tool, input }` to call a tool, or `{ text }`. It may add the `model` that answers and its `tokens`.
 */
export async function modelServer(turn) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [path, body] = [request.url.split("?")[0], await text(request)];
    const stream = request.method === "POST" && { "/v1/messages": messages, "/v1/responses": responses }[path];
    if (!stream) return response.writeHead(404).end();
    const sent = { headers: request.headers, body, json: JSON.parse(body) };
    const reply = { model: sent.json.model, tokens: 100, ...turn(requests.push(sent), sent) };
    if (reply.hangUp) return response.destroy();
    if (reply.status) {
      const error = { type: "error", error: { type: "api_error", message: reply.text ?? "Not now." } };
      return response.writeHead(reply.status, { "content-type": "application/json" }).end(JSON.stringify(error));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of stream(reply, requests.length))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, requests };
}

function messages({ model, tokens, tool, input, text }, n) {
  const usage = { input_tokens: tokens, output_tokens: 10 };
  const [content_block, delta] = tool
    ? [
        { type: "tool_use", id: `toolu_${n}`, name: tool, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text },
      ];
  return [
    {
      type: "message_start",
      message: { id: `msg_${n}`, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responses({ tokens, tool, input, text }, n) {
  const item = tool
    ? { type: "function_call", call_id: `call_${n}`, name: tool, arguments: JSON.stringify(input) }
    : { type: "message", role: "assistant", id: `msg_${n}`, content: [{ type: "output_text", text }] };
  const usage = { input_tokens: tokens, output_tokens: 10, total_tokens: tokens + 10 };
  return [
    { type: "response.created", response: { id: `resp_${n}` } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `resp_${n}`, usage } },
  ];
}
