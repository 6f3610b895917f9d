# yaml-language-server: $schema=../schemas/key.json
#
# An example: a service that proposes dependency updates.
# Nobody holds the private half. Enrol your own with: gate key new NAME --role ROLE --home DIR
kind: service
roles: [builder]
owner: dana
keys:
  - jwk: { kty: OKP, crv: Ed25519, x: "MV_Yq3hjTzrk8KLHfX18xspXxMqE4iY7kraZ5Vz1jaM" }
