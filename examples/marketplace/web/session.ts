export interface Session {
  url: string;
  user: string;
  token: string;
}

export async function fetchSession(): Promise<Session> {
  const response = await fetch("/chat-session");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export async function unreadTotal({ url, token }: Session): Promise<number> {
  const response = await fetch(`${url}/v1/unread`, { method: "POST", headers: { authorization: `Bearer ${token}` } });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer.total;
}
