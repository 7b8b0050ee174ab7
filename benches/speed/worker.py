"""Answers each line of JSON on standard input, ["module.function", [arguments]], with one line."""

import importlib
import json
import sys
import warnings
from contextlib import redirect_stdout

warnings.simplefilter("ignore")
for line in sys.stdin:
    name, arguments = json.loads(line)
    module, function = name.split(".")
    try:
        # What a peer prints is no answer.
        with redirect_stdout(None):
            answer = {"result": getattr(importlib.import_module(module), function)(*arguments)}
    except Exception as fault:
        answer = {"fault": repr(fault)}
    print(json.dumps(answer), flush=True)
