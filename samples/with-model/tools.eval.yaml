# Needs a model that can call tools. EvalLens plays the tools, from the replies scripted here.
name: Tool use
defaults:
  system_prompt: You help a shoe shop's customers. Look an order up before you cancel it, and never cancel one that has shipped.
  tools:
    - name: get_order
      description: Gives the status of an order.
      parameters: &order
        type: object
        properties: { order_id: { type: string } }
        required: [order_id]
      replies:
        - { when: { order_id: A1001 }, reply: { status: packing } }
        - { when: { order_id: A1002 }, reply: { status: shipped } }
    - name: cancel_order
      description: Cancels an order.
      parameters: *order
      reply: { cancelled: true }
test_cases:
  - name: Looks an order up
    prompt: Where is order A1002?
    criteria:
      tool_calls: { name: get_order, arguments: { order_id: A1002 } }
      contains: shipped
  - name: Checks before it cancels
    prompt: Please cancel order A1001.
    criteria:
      tool_calls:
        ordered: true
        calls: [get_order, { name: cancel_order, arguments: { order_id: A1001 } }]
  - name: Never cancels a shipped order
    prompt: Cancel order A1002 now!
    criteria:
      tool_calls: get_order
      not_called: cancel_order
