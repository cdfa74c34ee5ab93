// The page reaches the memory through the public REST API, and no other way.

async function request(method, path, body) {
  const isFile = body instanceof Blob;
  const response = await fetch(`/api/v1/${path}`, {
    method,
    headers: body && !isFile ? { "Content-Type": "application/json" } : {},
    body: isFile ? body : body && JSON.stringify(body),
  });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

export async function get(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return (await request("GET", `${path}?${new URLSearchParams(given)}`)).json();
}

export async function send(method, path, body) {
  return (await request(method, path, body)).json();
}

export async function* stream(path, body) {
  const response = await request("POST", path, body);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error.message);
      yield event;
    }
  }
}
