"""Prints a run that any program could make: python3 emit_run.py | agentprof import -"""
import json, uuid

run = {"run_id": f"run_{uuid.uuid4().hex[:12]}", "agent_name": "billing", "task": "Send invoice 88", "status": "success"}
steps = [
    {"step_id": "tool_call_1", "type": "tool_call", "name": "send_invoice", "input": {"invoice": 88}, "error": "mailbox is full"},
    {"step_id": "llm_call_2", "type": "llm_call", "output": {"role": "assistant", "content": "The invoice has been sent."}},
]
print(json.dumps({"schema_version": "0.1", "run": run, "steps": steps}))
