import { t } from "./language.js";

const token = new URLSearchParams(location.search).get("token");
const authorization = `Bearer ${token}`;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `status` is 0 when the server was not reached. */
class ApiError extends Error {
  constructor(status, message) {
    super(message ?? t("The server cannot be reached. Is tabwright serve still running?"));
    this.status = status;
  }
}

/** Long integers become strings, since JavaScript would round those beyond 2^53. */
function parse(text) {
  const exact = (part) => (/^-?\d{16,}$/.test(part) ? `"${part}"` : part);
  return JSON.parse(text.replace(STRING_OR_NUMBER, exact));
}

async function request(path, { method = "GET", body, signal }, read) {
  const headers = { authorization, "content-type": "application/json" };
  try {
    const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) });
    if (response.ok) return await read(response);
    throw new ApiError(response.status, (await response.json()).error);
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0);
  }
}

const json = async (response) => parse(await response.text());
export const get = (path, signal) => request(path, { signal }, json);
export const post = (path, body = {}) => request(path, { method: "POST", body }, json);
export const remove = (path) => request(path, { method: "DELETE" }, json);
/** The page asks for each profile when it is shown, and never for all at once. */
export const brief = (path) => `${path}?profiles=false`;
export const withToken = (path) => `${path}?token=${encodeURIComponent(token)}`;

export async function download(run, format, report = false) {
  const query = new URLSearchParams({ format, report });
  const blob = await request(`/api/runs/${run}/download?${query}`, {}, (r) => r.blob());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = `tabwright-${run}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** `kind` is "files" or "folders". Not with fetch, which reports no progress. */
export function upload(kind, name, body, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", `/api/${kind}?${new URLSearchParams({ name })}`);
    sending.setRequestHeader("authorization", authorization);
    sending.setRequestHeader("content-type", "application/octet-stream");
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    sending.onerror = () => reject(new ApiError(0));
    sending.onload = () =>
      sending.status === 201
        ? resolve(sending.response)
        : reject(new ApiError(sending.status, sending.response?.error));
    sending.onabort = () => reject(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener("abort", () => sending.abort());
    sending.send(body);
  });
}
