// Calls to the server. Their fields are described in its protos, and in openapi.json.

import { byId } from "./dom.js";

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.code = code;
  }
}

export async function call(method, request, signal) {
  const token = sessionStorage.getItem("token");
  const response = await post(method, request, token, signal);
  if (response.status === 401) {
    // Another call may have asked for a token meanwhile.
    if (token === sessionStorage.getItem("token")) await askForToken(token !== null);
    return call(method, request, signal);
  }
  if (!response.headers.get("content-type")?.startsWith("application/json")) {
    throw new Error(`The server answered with status ${response.status}.`);
  }
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

async function post(method, request, token, signal) {
  const headers = { "content-type": "application/json" };
  if (token) headers.authorization = `Bearer ${token}`;
  const options = { method: "POST", headers, body: JSON.stringify(request), signal };
  try {
    return await fetch(`fastsep.v1.FastsepService/${method}`, options);
  } catch (error) {
    signal?.throwIfAborted();
    throw new Error("The server does not answer. Is it still running?", { cause: error });
  }
}

function askForToken(wasRefused) {
  const dialog = byId("token-dialog");
  byId("token-error").hidden = !wasRefused;
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve, reject) => {
    const closed = () => {
      if (!dialog.returnValue) return reject(new Error("The server needs a token."));
      sessionStorage.setItem("token", byId("token").value.trim());
      resolve();
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}

// In JSON, bytes travel as base64.
export function toBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

export const fromBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
