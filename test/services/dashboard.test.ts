import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { dashboard, newTab, sees, visit } from "../support/browser.ts";
import { numbered } from "../support/repo.ts";
import { createWorld, finding, REPOSITORY } from "../support/world.ts";

const pageOf = ({ id }) => `#/request?repository=${REPOSITORY}&id=${id}`;
const SENSITIVE = { "src/auth/session.ts": numbered(10, { 4: "shorter" }) };
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

test("an approver gets by keyboard from gate ui to a command that works, and sees the change land", async () => {
  const world = await createWorld();
  const change = await world.ready(SENSITIVE);
  await world.gate(["ui"], { as: "maya", env: { BROWSER: "true" } });
  const page = await newTab(world, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.goto(pathToFileURL(join(world.dir, ".cache/promotion-gate/dashboard.html")).href);
  await sees(page, `Title of ${change.id}`);
  expect(page.url()).toBe(`${world.url}/ui/`);

  const focused = () => page.evaluate(() => document.activeElement.textContent);
  for (let i = 0; i < 10 && (await focused()) !== `Title of ${change.id}`; i++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await sees(page, "shorter", ".line.added");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const command = await page.evaluate(() => navigator.clipboard.readText());
  expect(command).toBe(`gate approve ${change.id} --repository books --commit ${change.candidate.slice(0, 12)}`);

  // The command shows the change and asks. Given no terminal, it signs nothing.
  const { stdout, stderr } = await world.gate(command.split(" ").slice(1), { as: "maya" });
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("+shorter"),
    expect.stringContaining("Nothing was signed"),
  ]);
  await world.approve(change);
  await sees(page, "the gate moved the target", ".timeline");
  await page.reload();
  await sees(page, "promoted", ".about");
});

test("hostile titles, paths, lines and findings stay text, and what is invisible shows", async () => {
  const world = await createWorld();
  const markup = `<img src=x onerror=alert(1)></a><script>alert(2)</script>`;
  const path = `src/<b>\u202egnp.ts\n"'`;
  const change = world.push({
    [path]: `safe\n${markup}\u200b\u2066\r\n${"x".repeat(5000)}\n<U+202E>\n`,
    swollen: `${"a\u200b".repeat(500)}\n`.repeat(1000),
    odd: { name: Buffer.from([0x66, 0xe9]), content: Buffer.from([0, 1, 2]) },
  });
  await world.submit(change, { title: `${markup}\u202e${"W".repeat(800)}`, description: `\u001b[2J${markup}` });
  const hostile = { claim: `${markup}\u2067`, evidence: "[a](javascript:alert(3))", suggestion: "y".repeat(60_000) };
  await world.object(change, {
    findings: [finding({ path, lines: "2", ...hostile }), finding({ path: `../${markup}`, claim: "Elsewhere." })],
  });

  const page = await dashboard(world, "maya", { viewport: { width: 375, height: 700 } });
  await visit(page, "#/requests");
  await sees(page, `${markup}<U+202E>`);
  expect(await overflows(page)).toBe(false);
  await visit(page, pageOf(change));
  await sees(page, `${markup}<U+2067>`, ".hunk .finding");
  const text = await page.locator("main").innerText();
  for (const shown of ["src/<b><U+202E>gnp.ts<U+000A>", "<U+200B><U+2066><CR>", "f<0xE9>", "<U+001B>[2J", "line cut"])
    expect(text).toContain(shown);
  expect(text).toContain("<U+003C>U+202E>");
  expect(text).toContain("Elsewhere.");
  expect(text + (await page.title())).not.toMatch(/[\p{Cf}\r]/u);
  expect(await page.locator("*").count()).toBeLessThan(5000);
  expect(await page.locator(".line:has(+ .finding)").innerText()).toContain(markup);
  expect(await page.locator("main :is(img, script, b, a:not([href^='#/']))").count()).toBe(0);
  expect(await overflows(page)).toBe(false);
});

test("the page's policy forbids markup from strings", async () => {
  const world = await createWorld();
  const page = await (await newTab(world)).context().newPage();
  await page.goto(`${world.url}/ui`);
  await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
    /TrustedHTML/,
  );
});

test("a reviewer sees no one else's findings until it has given its own verdict", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await world.object(change, { as: "remy", findings: [finding({ lines: "10" })] });
  const page = await dashboard(world, "rita");
  await visit(page, pageOf(change));
  await sees(page, "left out until you have given yours");
  expect(await page.content()).not.toMatch(/booked twice|changes_requested|blocked/);
  await world.review(change);
  await sees(page, "A refund is booked twice.", ".hunk .finding");

  const outsider = await dashboard(world, "guest");
  await visit(outsider, pageOf(change));
  await sees(outsider, "This cannot be shown");
});

test("the queue follows the gate without taking the focus, and the charts show what landed", async () => {
  const world = await createWorld({ landing: "queue" });
  const [first, second] = [await world.propose({ a: "a\n" }), await world.propose({ b: "b\n" })];
  await world.attest(first.candidate);
  await world.review(first, { execution: { state: "completed", cost_usd: 1.25 } });
  await world.lands(first);
  const page = await dashboard(world, "maya");
  await visit(page, "#/queue");
  await sees(page, "In line (0)");
  await page.locator("select").focus();
  await world.satisfy(second);
  await sees(page, `Title of ${second.id}`);
  await world.control("freeze");
  await sees(page, "Nothing lands in books");
  expect(await page.evaluate(() => document.activeElement.name)).toBe("repository");

  await visit(page, "#/trends");
  await sees(page, "$1.25");
  expect(await page.locator(".scatter circle").count()).toBe(1);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
});

test("it outlasts a restart, and says what to do without a token or with one that has expired", async () => {
  const world = await createWorld();
  const change = await world.ready(SENSITIVE);
  const page = await newTab(world);
  await page.goto(`${world.url}/ui`);
  await sees(page, "To sign in, run: gate ui");
  await visit(page, `#token=${await world.as("maya").newToken()}`);
  await sees(page, change.id);

  await world.stop("api");
  await sees(page, "may be out of date", "#notice");
  await world.start({ promoter: false });
  await expect.poll(() => page.locator("#notice").innerText(), { timeout: 30_000 }).toBe("");

  await visit(page, `#token=${await world.as("maya").newToken(2)}`);
  await sees(page, "The access token has expired.\n\nTo sign in, run: gate ui");
  expect(await page.content()).not.toContain(change.id);
});

/** One run of git makes them all, each a file of its own on its own branch. */
function pushMany(world, count) {
  const base = world.tip();
  const ids = Array.from({ length: count }, (_, i) => `many-${i}`);
  const commitOf = (id, i) =>
    `commit refs/heads/agents/ada/${id}\nmark :${i + 1}\ncommitter T <t@example.invalid> 1700000000 +0000\ndata 0\n` +
    `from ${base}\nM 100644 inline ${id}\ndata ${id.length}\n${id}\n\nget-mark :${i + 1}\n`;
  const candidates = world.remote.git(["fast-import", "--quiet"], ids.map(commitOf).join("")).split("\n");
  world.remote.git(["pack-refs", "--all"]);
  return ids.map((id, i) => ({
    id,
    by: "ada",
    ref: `refs/heads/agents/ada/${id}`,
    subject: {
      repository: REPOSITORY,
      request_id: id,
      base_commit: base,
      candidate_commit: candidates[i],
      target_ref: "refs/heads/main",
    },
  }));
}

test("10,000 requests are paged and filtered", { timeout: 900_000 }, async () => {
  const world = await createWorld({}, { start: false });
  const changes = pushMany(world, 10_000);
  await world.start({ promoter: false });
  for (let i = 0; i < changes.length; i += 500)
    await Promise.all(changes.slice(i, i + 500).map((c) => world.submit(c)));
  await world.object(changes.at(-1));

  const page = await dashboard(world, "maya");
  await sees(page, "Nothing waits for your approval.");
  await page.getByRole("link", { name: "Requests" }).click();
  await sees(page, "Next page");
  const rows = () => page.locator("tbody a").allInnerTexts();
  const firstPage = await rows();
  await page.getByRole("link", { name: "Next page" }).click();
  await sees(page, "First page");
  expect(new Set([...firstPage, ...(await rows())]).size).toBe(100);
  expect(await page.locator("*").count()).toBeLessThan(1000);

  await page.getByLabel("State").selectOption("blocked");
  await expect.poll(rows, { timeout: 60_000 }).toEqual(["Title of many-9999"]);
  await page.getByRole("searchbox").fill("many-5000");
  await page.keyboard.press("Enter");
  await expect.poll(rows, { timeout: 60_000 }).toEqual(["Title of many-5000"]);
  await page.goBack();
  await expect.poll(rows, { timeout: 60_000 }).toEqual(["Title of many-9999"]);
  expect(await page.getByRole("searchbox").inputValue()).toBe("");
});
