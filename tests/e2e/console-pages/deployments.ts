import { armor, Decrypter, generateX25519Identity } from "age-encryption";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  alerted,
  button,
  confirm,
  follow,
  loaded,
  openWith,
  press,
  region,
  violationsOn,
} from "../../support/browser.ts";
import type { Client } from "../../support/client.ts";
import { type PlayedExecutor, playExecutor } from "../../support/played-executor.ts";
import { answer, catalogWith, perform, playServer } from "./hosted.ts";
import { dev, HOSTILE, isSound, ROOMY, root, shows, visit } from "./stage.ts";

const TYPED = "correct-horse-battery-staple";
const [FIRST, SECOND] = ["1a", "2b"].map((pair) => pair.repeat(20));
const PULL_REQUEST = "https://git.example.com/pulls/7";

const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

async function open(sealed: string, identity: string) {
  const decrypter = new Decrypter();
  decrypter.addIdentity(identity);
  return JSON.parse(await decrypter.decrypt(armor.decode(sealed), "text"));
}

export function deployments() {
  let admin: Client;
  let executor: PlayedExecutor;
  let sealed: string;
  const asAdmin = (path: string) => openWith(admin.env.MNEMOSE_TOKEN, dev.apiUrl + path, ROOMY);
  const stored = () => admin.api.ask("{ deployments { nodes { text stage } } secrets { nodes { name } } }");

  test("an instance is requested in steps, its secret is sealed or refused, and approval writes the review", async () => {
    admin = await root.newTenant("hosts");
    const page = await asAdmin("/deployments");
    await page.getByText("The catalog has no Hosting").waitFor();
    await admin.api.apply(catalogWith(false));
    await page.reload();
    await page.getByText("Hosting is off").waitFor();
    expect(await page.getByRole("link", { name: "Request an instance" }).count()).toBe(0);
    await admin.api.apply(catalogWith(true));
    await page.reload();
    const sent: string[] = [];
    page.on("request", (request) => sent.push(request.url(), request.postData() ?? ""));

    await follow(page, "Request an instance");
    await field(page, "Name").fill("My notes");
    await press(page, "Next");
    expect(await page.locator("[aria-current=step]").textContent()).toBe("Identity");
    await field(page, "Name").fill("notes");
    expect(await field(page, "Domain").getAttribute("placeholder")).toBe("notes.example.com");
    await field(page, "Description").fill(HOSTILE);
    await press(page, "Next");
    expect(await field(page, "Server").getAttribute("placeholder")).toBe("db1");
    await press(page, "Next");
    await field(page, "Releases to keep").fill("3");
    await press(page, "Next");
    expect(await field(page, "Command").getAttribute("placeholder")).toBe('serve --title "My notes"');
    await field(page, "Servers").fill("web1, web2, web3");
    await press(page, "Next");
    await field(page, "Further variables").fill("DB_PASSWORD=hunter2");
    await press(page, "Next");
    await alerted(page, "env.DB_PASSWORD");
    expect(await button(page, "File the request").count()).toBe(0);
    await press(page, "Back");
    await field(page, "Further variables").clear();
    await press(page, "Add a secret");
    await field(page, "Variable").fill("API_KEY");
    await field(page, "Value of API_KEY").fill(TYPED);
    expect(await violationsOn(page)).toEqual([]);
    await press(page, "Next");

    await press(page, "File the request");
    await alerted(page, "no executor has enrolled");
    expect((await admin.api.ask("{ commands { nodes { id } } }")).commands.nodes).toEqual([]);
    expect(sent.filter((url) => /seal.*\.js$/.test(url))).toEqual([]);
    expect(await violationsOn(page)).toEqual([]);

    executor = await playExecutor(dev.apiUrl, (await admin.newMember("bastion", "executor")).issued.token);
    const review = await region(page, "Review").locator("pre").textContent();
    for (const line of [
      JSON.stringify(HOSTILE),
      "notes.example.com",
      '["uploads"]',
      "keepReleases: 3",
      "port: 8000",
      'SITE: "notes"',
    ]) {
      expect(review).toContain(line);
    }
    await press(page, "File the request");
    await shows(page, "Awaiting approval");
    expect(await stored()).toEqual({
      deployments: { nodes: [] },
      secrets: { nodes: [{ name: "notes.api-key" }] },
    });
    expect(sent.filter((url) => /seal.*\.js$/.test(url))).toHaveLength(1);
    expect(`${(await page.getByRole("insertion").allTextContents()).join("\n")}\n`).toBe(review);
    await page.getByText("An executor then commits it").waitFor();
    await confirm(page, button(page, "Approve"));
    await shows(page, "Verified");
    expect((await stored()).deployments.nodes).toEqual([{ text: review, stage: "PLANNED" }]);

    sealed = JSON.parse(sent.find((body) => body.includes("setSealedSecret"))).variables.sealed;
    expect(await open(sealed, executor.identity)).toEqual({ format: 1, name: "notes.api-key", value: TYPED });
    await expect(open(sealed, await generateX25519Identity())).rejects.toThrow("no identity matched");
    const kept = await page.evaluate(
      "JSON.stringify([localStorage, sessionStorage, history.state, document.cookie])",
    );
    expect([...sent, kept].join()).not.toContain(TYPED);

    const published = () => ({ published: { branch: "mnemose/notes", pull_request: PULL_REQUEST } });
    expect((await answer(executor, published)).vars.deployment.action).toBe("publish");
    await answer(executor);
  });

  test("a typed secret replaces none, and is refused of someone who is no admin", async () => {
    const { publicKey } = (await admin.api.ask("{ executors { nodes { publicKey } } }")).executors.nodes[0];
    for (const name of ["mail-key", "wiki.api-key"]) {
      await admin.api.ask(
        `mutation ($sealed: String!) { setSealedSecret(name: "${name}", sealed: $sealed, recipients: ["${publicKey}"]) { name } }`,
        { sealed },
      );
    }
    const operator = await admin.newMember("on-call", "operator");
    for (const [{ env }, causes] of [
      [admin, { API_KEY: "wiki.api-key exists already", MAIL_KEY: "mail-key is shared" }],
      [operator, { API_KEY: "only an admin may set a secret" }],
    ] as const) {
      const page = await openWith(env.MNEMOSE_TOKEN, `${dev.apiUrl}/deployments/new/instance`);
      const sent: string[] = [];
      page.on("request", (request) => sent.push(request.postData() ?? ""));
      await field(page, "Name").fill("wiki");
      await press(page, "Packages");
      await press(page, "Add a secret");
      await field(page, "Variable").fill("API_KEY");
      for (const [variable, cause] of Object.entries(causes)) {
        await field(page, `Value of ${variable}`).fill(TYPED);
        // By keyboard: a refusal that is left at once comes back as a toast, which may cover these.
        for (const name of ["Next", "File the request"]) await button(page, name).press("Enter");
        await alerted(page, cause);
        await button(page, "Back").press("Enter");
        await field(page, `Value of ${variable}`).clear();
      }
      expect(sent.filter((body) => body.includes("mutation") || body.includes(TYPED))).toEqual([]);
    }
  });

  test("the board shows intent beside current, stale and absent reports, and where they disagree", async () => {
    const page = await asAdmin("/deployments");
    await page.getByText("Not provisioned").waitFor();
    await page.getByText("Too few reports to compare").waitFor();

    const servers = { web1: playServer("web1"), web2: playServer("web2"), web3: playServer("web3") };
    const provision = { operation: "deployment.provision", target: "notes" };
    const run = await perform(admin, executor, provision, (name) => ({
      commit: FIRST,
      report_key: servers[name]?.key,
    }));
    expect(run.secrets.secret_API_KEY).toEqual({ name: "notes.api-key", sealed });
    const line = (text: string) => ({ at: new Date().toISOString(), component: "web", text });
    await servers.web1.report(run.vars.deployment.inbox, {
      release: FIRST,
      components: { web: "active" },
      modules: { flask: "3.1", same: "1", [HOSTILE]: null },
      logs: [line("listening"), line(`Timeout in ${HOSTILE}\u202e`)],
    });
    await servers.web2.report(run.vars.deployment.inbox, {
      release: null,
      components: { web: "failed" },
      modules: { flask: "3.0", same: "1", [HOSTILE]: null },
    });
    await dev.account.sql(
      "dev",
      "UPDATE sightings SET received_at = received_at - 7200000 WHERE server = 'web2'",
    );

    await page.reload();
    await loaded(page);
    expect(await page.locator(".intent").innerText()).toMatch(/Live.*Release 1a1a1a1a1a1a$/s);
    expect(await page.locator(".observed dd").allInnerTexts()).toEqual([
      expect.stringMatching(/^web1\s+As intended/),
      expect.stringMatching(/^web2\s+Stale.*2 h ago.*its release is unknown.*web is failed/s),
      expect.stringMatching(/^web3\s+Not reported$/),
    ]);
    expect(await region(page, "Where instances disagree").locator("tbody tr").allInnerTexts()).toEqual([
      expect.stringMatching(/^<img.*Unknown.*web1.*web2/s),
      expect.stringMatching(/^flask.*3\.0.*web2 \(stale.*3\.1.*web1/s),
    ]);
    await isSound(page);
  });

  test("a deployment's page searches its logs, and leads to each action through a dry run", async () => {
    await perform(admin, executor, { operation: "deployment.release", target: "notes" }, () => ({
      commit: SECOND,
    }));
    const dump = {
      sha256: "e".repeat(64),
      bytes: 2048,
      copy: "/backups/notes",
      tables: { "public.notes": 5 },
    };
    const backup = { operation: "deployment.backup", target: "notes" };
    const restoring = (rows: number) => () => ({ backup: { ...dump, restored: { "public.notes": rows } } });
    await perform(admin, executor, backup, restoring(5));
    await perform(admin, executor, backup, restoring(4), "FAILED");

    const page = await asAdmin("/deployments/notes");
    await loaded(page);
    expect(await region(page, "Backups").getByRole("listitem").allInnerTexts()).toEqual([
      expect.stringMatching(/Stored.*had 5 rows, and its restore has 4 rows.*Drill$/s),
      expect.stringMatching(/Verified.*Drill\s+Restore$/s),
    ]);
    expect(await page.locator(".page-head .button").allInnerTexts()).toEqual([
      "Provision",
      "Release",
      "Suspend",
    ]);
    expect(await page.locator("main a[href^=http]").getAttribute("href")).toBe(PULL_REQUEST);
    await page.getByText("Set grafana.url in its record").waitFor();
    const lines = page.getByRole("list", { name: "Log lines" }).locator("code");
    expect(await lines.count()).toBe(2);
    await field(page, "Find a line").fill("timeout");
    await page.keyboard.press("Enter");
    await expect.poll(() => lines.allInnerTexts()).toEqual([`Timeout in ${HOSTILE}\\u{202e}`]);
    await isSound(page, 1);

    const viewer = await admin.newMember("onlooker", "viewer");
    const onlooker = await openWith(viewer.env.MNEMOSE_TOKEN, page.url());
    await loaded(onlooker);
    expect(await onlooker.locator("main :is(button, .button)").allInnerTexts()).toEqual(["Search"]);

    await follow(page, "Roll back");
    await press(page, "Dry run");
    await answer(executor);
    await page.getByText(`An approval binds the commit ${FIRST}, in place of ${SECOND}`).waitFor();

    await follow(page, "notes");
    await follow(page, "Edit the record");
    const editor = page.getByRole("textbox", { name: "Record", exact: true });
    const record = JSON.parse(await editor.inputValue());
    await editor.fill(JSON.stringify({ ...record, grafana: { url: "https://grafana.example.com" } }));
    await field(page, "Commit it to the repository?").selectOption("No");
    await press(page, "Dry run");
    await press(page, "Request");
    await shows(page, "Awaiting approval");
    await page.getByText("It is not committed").waitFor();
    expect((await page.getByRole("insertion").allInnerTexts()).join()).toMatch(/^grafana:,[^,]+,[^,]+$/);
    await confirm(page, button(page, "Approve"));
    await shows(page, "Verified");
    await follow(page, "notes");
    await page.getByText("Edit not provisioned").waitFor();
    const link = await page.getByRole("link", { name: "Errors" }).getAttribute("href");
    expect(link).toContain("https://grafana.example.com/explore?");
  });

  test("suspending needs two answers, and neither has a default", async () => {
    const page = await asAdmin("/deployments/notes/suspend?backup=false&confirm=notes");
    const answers = [field(page, "Back up first?"), field(page, "Type notes to confirm")];
    expect(await Promise.all(answers.map((each) => each.inputValue()))).toEqual(["", ""]);
    expect(await page.locator("form :invalid").count()).toBe(2);
    await answers[0].selectOption("No, do not back up");
    await answers[1].fill("wiki");
    await press(page, "Dry run");
    await alerted(page, "needs the deployment's id again");
    await answers[1].fill("notes");
    await press(page, "Dry run");
    expect((await answer(executor)).vars.deployment).toMatchObject({ action: "suspend", back_up: false });
    await button(page, "Request").waitFor();
    expect(await violationsOn(page)).toEqual([]);

    await visit(page, "/catalog/deployment.suspend");
    expect(await field(page, "Deployment").locator("option").allInnerTexts()).toEqual([
      "Choose…",
      "notes (live)",
    ]);
    expect(await page.locator("form :invalid").count()).toBe(3);
    await visit(page, "/deployments/notes/teardown");
    await page.getByText("notes is live, which does not allow this").waitFor();
    await visit(page, "/deployments/wiki");
    await page.getByRole("heading", { name: "No such deployment" }).waitFor();
  });
}
