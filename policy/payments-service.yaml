# yaml-language-server: $schema=../schemas/policy.json
#
# An example. The file's name is the repository's, and docs/policy.md explains every key.
version: 1
remote: https://git.example.com/acme/payments-service.git # credentials go under secrets/, never here
target: refs/heads/main # the one ref that the gate may move
landing: queue # or fast-forward
queue: { parallel: 4, style: merge }
on_bypass: record # or freeze, when another hand moves the target

builders:
  alex:
    refs: refs/heads/agents/alex/ # its lane
    paths: [/src/, /test/, /docs/] # its scope; leave this out to allow any path
  update-bot:
    refs: refs/heads/updates/
    paths: [package.json, package-lock.json]

limits: { files: 500, lines: 20000, except: [package-lock.json] }

checks:
  unit:
    runners: [ci]
    run: npm test
    reports: [junit.xml]
    inputs: [/scripts/test.sh] # editing what the check runs is sensitive

reviews:
  correctness: { reviewers: [review-bot] }
  security: { reviewers: ["@security"], other_family: true } # a team needs its quotes

approvals:
  maintainers: { approvers: ["@maintainers"], count: 1 }

# For every change.
require: [unit, correctness]

# Workflows, dependencies, auth/ and the like are sensitive without being listed.
sensitive:
  require: [security, maintainers]
  paths: [/src/refunds/]
  groups:
    # The bot's updates need no person. Anyone else's still get sensitive.require.
    dependencies: { require: [security], builders: [update-bot], except: [/examples/] }

rules:
  - { name: api, paths: [/src/api/], except: ["*.md"], require: [security] }
