import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { onTestFinished } from "vitest";
import { OidcClient } from "../../src/client/oidc.ts";

export const PINS = {
  repository_id: "4711",
  workflow_ref: "acme/books/.github/workflows/gate.yml@refs/heads/main",
  event_name: "workflow_dispatch",
};

/** An OIDC issuer on loopback, which also hands out tokens as GitHub Actions does to a job. */
export class Issuer {
  /** What it publishes. The last one signs. */
  keys = [];
  /** The claims of the job that asks. */
  claims = PINS;
  keyRequests = 0;
  isDown = false;
  bearer = randomUUID();

  async start(alg) {
    await this.rotate(alg);
    const server = createServer((request, response) =>
      this.#answer(request).then(([status, body]) => response.writeHead(status).end(JSON.stringify(body))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${server.address().port}`;
    return this;
  }

  /** Replaces its key. Returns the old one. */
  async rotate(alg = "ES256") {
    const { privateKey, publicKey } = await generateKeyPair(alg);
    const [old] = this.keys;
    this.keys = [{ alg, privateKey, jwk: { ...(await exportJWK(publicKey)), kid: randomUUID() } }];
    return old;
  }

  mint(aud, claims = {}, { alg, privateKey, jwk } = this.keys.at(-1)) {
    const iat = Math.floor(Date.now() / 1000);
    return new SignJWT({ iss: this.url, aud, iat, exp: iat + 300, jti: randomUUID(), ...this.claims, ...claims })
      .setProtectedHeader({ alg, kid: jwk.kid })
      .sign(privateKey);
  }

  /** Makes `name` the runner for which this issuer speaks. */
  enrol(world, { name = "ci", provider = "github", claims = PINS } = {}) {
    world.write(`keys/${name}.yaml`, {
      kind: "service",
      roles: ["runner"],
      oidc: { provider, issuer: this.url, claims },
    });
  }

  client = (world, claims, key) => new OidcClient({ url: world.url }, (aud) => this.mint(aud, claims, key));

  /** What a job with `id-token: write` finds in its environment. */
  get env() {
    return { ACTIONS_ID_TOKEN_REQUEST_URL: `${this.url}/token?v=2`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: this.bearer };
  }

  async #answer({ url, headers }) {
    const { pathname, searchParams } = new URL(url, this.url);
    if (pathname === "/token") {
      if (headers.authorization !== `Bearer ${this.bearer}`) return [401, {}];
      return [200, { value: await this.mint(searchParams.get("audience")) }];
    }
    if (!["/.well-known/jwks", "/oauth/discovery/keys"].includes(pathname)) return [404, {}];
    this.keyRequests++;
    return this.isDown ? [503, {}] : [200, { keys: this.keys.map(({ jwk }) => jwk) }];
  }
}
