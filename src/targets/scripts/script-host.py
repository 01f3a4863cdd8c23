"""Runs the user's Python functions, one call at a time. The messages are described in protocol.ts."""

import importlib.util
import inspect
import json
import os
import sys
import time
import traceback
import types

MAX_OUTPUT_MB = 32
modules = {}
loop = None


def main():
    # The standard streams are left to the user's code, and what it prints goes to standard error.
    requests = os.fdopen(os.dup(0), "rb")
    messages = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    sys.path[:] = [os.getcwd()] + [path for path in sys.path if path != os.path.dirname(__file__)]

    for line in requests:
        request = json.loads(line)

        def send(event, **fields):
            messages.write(encode({"id": request["id"], "event": event, **fields}))
            messages.flush()

        serve(request["script"], request["args"], send)
        send("free")


def serve(script, args, send):
    failure = "unloadable"
    try:
        key = (script["path"], script.get("source"))
        if key not in modules:
            send("loading")
            modules[key] = load(*key)
        function = pick(modules[key], script.get("export"))
        if args is None:
            return send("returned", ms=None)
        args = args[: arity(function, len(args))]
        failure = "threw"
        send("started")
        began = time.perf_counter()
        value = whole(function(*args))
        send("returned", ms=(time.perf_counter() - began) * 1000, value=value)
    except BaseException as error:
        send(failure, message=describe(error))


def load(path, source):
    folder, file = os.path.split(path)
    sys.path.insert(0, folder)
    if source is not None:
        module = sys.modules.setdefault(f"inline_{len(modules)}", types.ModuleType(f"inline_{len(modules)}"))
        module.__file__ = path
        exec(compile(source, "<inline>", "exec"), module.__dict__)
        return module
    if not os.path.isfile(path):
        raise Refusal(f"There is no such file: {path}")
    name = os.path.splitext(file)[0]
    # A module of a package is given its full name, so that its relative imports work.
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path.insert(0, folder)
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


def pick(module, name):
    if name is not None and callable(getattr(module, name, None)):
        return getattr(module, name)
    own = [key for key, value in vars(module).items() if inspect.isfunction(value) and value.__module__ == module.__name__]
    names = [key for key in own if not key.startswith("_")]
    if name is None and len(names) == 1:
        return getattr(module, names[0])
    missing = 'Add "#name" to say which function.' if name is None else f'It has no function "{name}".'
    raise Refusal(f"{missing} Its functions: {', '.join(names) or 'none'}.")


def arity(function, most):
    """Python refuses spare arguments, and in `answer(question, k=3)` the second is not meant for us."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return 1
    count = 0
    for parameter in parameters:
        if parameter.kind == parameter.VAR_POSITIONAL:
            return most
        has_own_default = parameter.default is not parameter.empty and parameter.default not in (None, {})
        if parameter.kind > parameter.VAR_POSITIONAL or (count > 0 and has_own_default):
            break
        count += 1
    return count


def whole(value):
    global loop
    if inspect.isgenerator(value):
        return "".join(value)
    if inspect.isasyncgen(value):
        value = join_stream(value)
    if not inspect.isawaitable(value):
        return value
    import asyncio

    # One loop for every call, since clients keep connections that belong to it.
    loop = loop or asyncio.new_event_loop()
    return loop.run_until_complete(value)


async def join_stream(pieces):
    return "".join([piece async for piece in pieces])


def encode(message):
    try:
        line = json.dumps(message, default=plain, allow_nan=False)
    except ValueError:
        line = json.dumps(json.loads(json.dumps(message, default=plain), parse_constant=str))
    if len(line) > MAX_OUTPUT_MB * 2**20:
        raise Refusal(f"What the function returned is over the limit of {MAX_OUTPUT_MB} MB.")
    return line.encode() + b"\n"


def plain(value):
    """Pydantic models, NumPy values, dates and dataclasses as JSON."""
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise Refusal(f"The function returned a {type(value).__name__}, which is not JSON.")


def describe(error):
    if isinstance(error, Refusal):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    libraries = (__file__, os.path.dirname(os.__file__), "<frozen")
    own = [frame for frame in frames if not frame.filename.startswith(libraries) and "-packages" not in frame.filename]
    place = f" ({os.path.basename(own[-1].filename)}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


class Refusal(Exception):
    """A message of ours, shown as it is."""


if __name__ == "__main__":
    main()
