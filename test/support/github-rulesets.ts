/** Has the fake GitHub show rulesets, all of them on main. Returns their list, for a test to fill. */
export function serveRulesets(github, { classic = () => false } = {}) {
  const rulesets = [];
  github.endpoint("repos/get-branch-rules", "metadata:read", () =>
    rulesets.flatMap(({ rules }, index) => rules.map((rule) => ({ ...rule, ruleset_id: index + 1 }))),
  );
  github.endpoint("repos/get-repo-ruleset", "metadata:read", ({ params: { ruleset_id: id }, caller }) => {
    const { bypass_actors, ...ruleset } = rulesets[id - 1];
    const own = bypass_actors.find(
      ({ actor_type, actor_id }) => actor_type === "Integration" && actor_id === caller.app,
    );
    const shown = caller.permissions.administration === "write" && { bypass_actors };
    return { id, ...ruleset, current_user_can_bypass: own?.bypass_mode ?? "never", ...shown };
  });
  github.endpoint("repos/get-branch", "contents:read", () => ({
    protected: classic(),
    protection: { enabled: classic() },
  }));
  return rulesets;
}
