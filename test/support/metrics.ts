export const SCRAPE_TOKEN = "0123456789abcdef".repeat(4);

export const scrapeWith = (world, token) =>
  fetch(`${world.url}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });

export async function scrapeText(world) {
  world.write("secrets/api/metrics-token", `${SCRAPE_TOKEN}\n`);
  return (await scrapeWith(world, SCRAPE_TOKEN)).text();
}

/** Each sample's value, under its name and its labels' values: `gate_waiting_requests books approver`. */
export async function scrape(world) {
  const samples = (await scrapeText(world)).matchAll(/^(\w+)\{(.*)\} (\S+)$/gm);
  const valuesOf = (labels) => Array.from(labels.matchAll(/"(.*?)"/g), ([, value]) => value);
  return Object.fromEntries(
    Array.from(samples, ([, name, labels, value]) => [[name, ...valuesOf(labels)].join(" "), Number(value)]),
  );
}
