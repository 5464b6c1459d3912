// Calls to the faceveil process that served this page.

const token = new URLSearchParams(location.search).get("token");

async function request(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = { Authorization: `Bearer ${token}` };
  if (isJson) headers["Content-Type"] = "application/json";
  const answer = await fetch(`/review${path}`, {
    method,
    headers,
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("faceveil is no longer running. Run the command again to go on.");
  });
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({ detail: answer.statusText }));
  throw new Error(problem.detail);
}

export async function call(method, path, body) {
  return (await request(method, path, body)).json();
}

// An <img> cannot send the token, so pictures are fetched. `size` is that of the original.
export async function picture(path) {
  const answer = await request("GET", path);
  const size = answer.headers.get("Faceveil-Size")?.split(",").map(Number);
  return { blob: await answer.blob(), size };
}
