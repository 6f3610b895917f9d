# yaml-language-server: $schema=../schemas/key.json
#
# An example: a test runner, after a key was replaced.
# Nobody holds the private half. Enrol your own with: gate key new NAME --role ROLE --home DIR
kind: service
roles: [runner]
keys:
  - jwk: { kty: OKP, crv: Ed25519, x: "OByKS7FoshiXiLvRwLY8KkQFB2ii1Wo1UHXtoyGPOwg" }
  - jwk: { kty: OKP, crv: Ed25519, x: "rpUsZsHdM9hZfBx7Dww9Z0b1RmgGpsyTSgX85ivPPYg" }
    expires: 2027-01-01 # no new records from 00:00 UTC; those received earlier still count
  - jwk: { kty: OKP, crv: Ed25519, x: "nfJdeFnYsnntXPBSwvpU9YeKOWeta2j4JKO6lYbwXHw" }
    revoked: true # nothing that it signed permits anything any more
