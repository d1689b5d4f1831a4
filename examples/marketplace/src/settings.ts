function required(name: string): string {
  const value = process.env[name];
  if (value) return value;
  console.error(`Set ${name} to the value that bida serve has.`);
  process.exit(2);
}

export const PORT = Number(process.env.PORT ?? 3000);
export const BIDA_URL = process.env.BIDA_URL ?? "http://127.0.0.1:7420";
export const BIDA_SECRET = required("BIDA_SECRET");
export const BIDA_WEBHOOK_SECRET = required("BIDA_WEBHOOK_SECRET");
