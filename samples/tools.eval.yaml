# The agent runs its own tools and reports the calls. with-model/tools.eval.yaml scripts the same tools for a model.
name: Tool calls
models: [./agent.ts#answer]
test_cases:
  - name: Looks an order up
    prompt: Where is order a1002?
    criteria:
      tool_calls: { name: get_order, arguments: { order_id: A1002 } }
      not_called: cancel_order
      contains: shipped
  - name: Checks before it cancels
    prompt: Please cancel A1001.
    criteria:
      tool_calls:
        ordered: true
        calls: [get_order, { name: cancel_order, arguments: { order_id: A1001 } }]
  - name: Never cancels a shipped order
    prompt: Cancel A1002 now!
    must_pass: true
    criteria:
      not_called: cancel_order
      contains: already shipped
  - name: Needs no tool for the FAQ
    prompt: What does shipping cost?
    criteria:
      not_called: true
      contains: $4.95
