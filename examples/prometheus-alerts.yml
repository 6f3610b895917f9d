# Example alert rules for promotion-gate. docs/monitoring.md describes the metrics.
# Every replica reports the whole gate, so the rules take the max over replicas, never the sum.
groups:
  - name: promotion-gate
    rules:
      - alert: GateDown
        expr: absent(up{job="promotion-gate"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No API process can be scraped.

      - alert: GateBypassed
        expr: time() - max by (repository) (gate_last_bypass_timestamp_seconds > 0) < 24 * 3600
        labels: { severity: critical }
        annotations:
          summary: "The target of {{ $labels.repository }} moved outside the gate in the last day."

      - alert: GatePromoterInTrouble
        expr: max by (repository, code) (gate_promoter_trouble) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Nothing lands in {{ $labels.repository }}: {{ $labels.code }}. For the remedy, run gate list."

      - alert: GatePolicyInvalid
        expr: max by (repository) (gate_policy_invalid) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The policy of {{ $labels.repository }} is invalid. Run gate policy check."

      # A promoter that has stopped reports no trouble. This is how it shows.
      - alert: GateQueueStalled
        expr: >
          max by (repository) (gate_longest_wait_seconds{stage="queue"}) > 3600
          unless max by (repository) (gate_frozen) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A change to {{ $labels.repository }} has been ready for an hour. Check the promoter and the runners."

      - alert: GateFrozen
        expr: max by (repository) (gate_frozen) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.repository }} has been frozen for an hour."

      - alert: GateWaitsForPeople
        expr: max by (repository) (gate_longest_wait_seconds{stage="approver"}) > 24 * 3600
        labels: { severity: warning }
        annotations:
          summary: "A change to {{ $labels.repository }} has waited a day for an approver. Run gate inbox."

      - alert: GateDenials
        expr: max by (identity, code) (increase(gate_denials_total[10m])) > 20
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.identity }} keeps being refused with {{ $labels.code }}."

      - alert: GateReviewerFailing
        expr: >
          sum by (reviewer) (max without (instance) (increase(gate_reviews_total{state!="completed"}[1h])))
          / sum by (reviewer) (max without (instance) (increase(gate_reviews_total[1h]))) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.reviewer }} leaves over a quarter of its reviews unfinished."

      - alert: GateReviewCost
        expr: sum by (reviewer) (max without (instance) (increase(gate_review_cost_usd_total[1d]))) > 100
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.reviewer }} has declared over $100 in a day."
