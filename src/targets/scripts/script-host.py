"""Runs the user's Python functions, one call at a time. The messages are described in protocol.ts."""

import builtins
import genericpath
import importlib.util
import inspect
import io
import json
import os
import queue
import stat
import sys
import threading
import time
import traceback
import types

MAX_OUTPUT_MB = 32
IMPORTERS = ("importlib", "_frozen_importlib", "pkg_resources", "pkgutil")
modules = {}
loop = None
hook = None


def main():
    # The standard streams are left to the user's code, and what it prints goes to standard error.
    requests = os.fdopen(os.dup(0), "rb")
    messages = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    sys.path[:] = [os.getcwd()] + [path for path in sys.path if path != os.path.dirname(__file__)]

    if os.name == "nt":
        own_children()

    request = {"id": 0}
    last_uses = {}

    inbox, asked, reader = queue.SimpleQueue(), {}, []

    def send(event, **fields):
        messages.write(encode({"id": request["id"], "event": event, **fields}))
        messages.flush()

    def receive():
        line = requests.readline()
        message = json.loads(line) if line else None
        (asked.pop(message["call"]) if message and "call" in message else inbox.put)(message)
        return message

    def expect(call, then):
        """From the first model call on, a thread reads, since the app may be waiting on several."""
        asked[call] = then
        reader.append(call)
        if reader[0] == call:
            threading.Thread(target=lambda: all(iter(receive, None)), daemon=True).start()
        del reader[1:]

    def report(how, path, stamp):
        state = how == "write" or (request["id"], stamp)
        if last_uses.get((how, path)) != state:
            send("file", how=how, path=path, stamp=stamp)
        last_uses[how, path] = state

    if os.environ.get("EVALLENS_STAND_IN"):
        use_stand_in(**json.loads(os.environ["EVALLENS_STAND_IN"]))
    watch_files(report)
    while True:
        while not reader and inbox.empty():
            receive()
        request = inbox.get()
        if request is None:
            break
        if request.get("watch") and not hook:
            load_hook().install(request["watch"], lambda id, event: send("hook", id=id, hook=event), expect)
        serve(request["id"], request["script"], request["args"], send)
        send("free")


def own_children():
    """Windows has no process groups. It ends all the processes of this job when its one handle closes, as we end."""
    try:
        from ctypes import WinDLL, c_size_t, c_void_p, sizeof
    except ImportError:
        return
    kernel = WinDLL("kernel32")
    job = c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (c_size_t * (18 if sizeof(c_size_t) == 8 else 28))()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    limits[16 // sizeof(c_size_t)] = 0x2800  # KILL_ON_JOB_CLOSE and BREAKAWAY_OK
    if kernel.SetInformationJobObject(job, 9, limits, sizeof(limits)):
        kernel.AssignProcessToJobObject(job, c_void_p(-1))


def load_hook():
    global hook
    spec = importlib.util.spec_from_file_location("evallens_hook", __file__[: -len("py")] + "hook.py")
    hook = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(hook)
    return hook


def serve(id, script, args, send):
    failure = "unloadable"
    try:
        key = (script["path"], script.get("source"))
        if key not in modules:
            send("loading")
            modules[key] = load(*key)
        function = pick(modules[key], script.get("export"))
        if args is None:
            return send("returned", ms=None)
        taken = arity(function, len(args))
        failure = "threw"
        if taken < 2 <= len(args) and isinstance(args[1], dict) and args[1].get("attachments"):
            advice = 'They are "attachments" of its second parameter.'
            return send(failure, message=f"This case has attachments, and the function takes only the input. {advice}")
        args = args[:taken]
        send("started")
        began = time.perf_counter()
        value = (hook.run_case if hook else lambda _, work: work())(id, lambda: whole(function(*args)))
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
    """What a function returned, once it is all there. The marked forms are `Captured` in whole-value.ts."""
    if inspect.isawaitable(value):
        return whole(wait_for(value))
    kind = type(value)
    if hasattr(kind, "__anext__") or (is_manager(value) and hasattr(kind, "__aenter__")):
        return joined(wait_for(drain(value)))
    if is_manager(value):
        with value as stream:
            return joined(list(stream))
    if hasattr(kind, "__next__"):
        return joined(list(value))
    if hasattr(kind, "raise_for_status"):
        return body(value.text, value.status_code, value.headers.get("content-type", ""))
    return value


def is_manager(value):
    """What `stream()` gives in OpenAI's and Anthropic's SDKs, which sends nothing until it is entered."""
    return type(value).__name__.endswith("StreamManager")


def wait_for(awaitable):
    global loop
    import asyncio

    # One loop for every call, since clients keep connections that belong to it.
    loop = loop or asyncio.new_event_loop()
    return loop.run_until_complete(awaitable)


async def drain(pieces):
    if is_manager(pieces):
        async with pieces as stream:
            return await drain(stream)
    return [piece async for piece in pieces]


def joined(pieces):
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    if all(isinstance(piece, bytes) for piece in pieces):
        return body(b"".join(pieces).decode())
    return {"$evallens": "events", "events": [without_snapshot(piece) for piece in pieces]}


def without_snapshot(event):
    """The SDKs' helpers repeat all the reply so far in each event."""
    return event.model_dump(exclude={"snapshot"}) if hasattr(event, "snapshot") and hasattr(event, "model_dump") else event


def body(text, status=200, content_type=""):
    return {"$evallens": "body", "text": text, "status": status, "type": content_type}


def use_stand_in(path, copy):
    """Whoever opens the file gets the copy, and leaves a mark beside it."""
    real_open, real = io.open, os.path.realpath(path)

    class Open:
        """Unlike a function, this is not bound when a class holds it."""

        def __call__(self, file, *args, **options):
            if isinstance(file, (str, bytes, os.PathLike)) and os.path.realpath(os.fsdecode(file)) == real:
                real_open(f"{copy}.read", "w").close()
                file = copy
            return real_open(file, *args, **options)

        def __getattr__(self, name):
            return getattr(real_open, name)

    builtins.open = io.open = Open()


def watch_files(report):
    """Reports each use of a file in this process, just before it."""
    real_stat, pid, busy = os.stat, os.getpid(), set()
    homes = {os.path.join(home, "") for home in (sys.prefix, sys.base_prefix, os.path.dirname(os.__file__))}
    installed = tuple(home for home in homes if not os.path.join(os.getcwd(), "").startswith(home))

    def note(how, given):
        thread = threading.get_ident()
        # A forked process would write into the middle of our messages.
        if thread in busy or os.getpid() != pid:
            return
        busy.add(thread)
        try:
            path = os.path.abspath(os.fsdecode(given))
            if path.startswith(installed) or "site-packages" in path:
                return
            # A module that is compiled already is loaded without opening its source.
            if path.endswith(".pyc") and "__pycache__" in path:
                how, path = "read", importlib.util.source_from_cache(path)
            try:
                found = real_stat(path)
            except FileNotFoundError:
                return report(how, path, "")
            if how == "list":
                report(how, path, "/".join(os.listdir(path)))
            elif stat.S_ISREG(found.st_mode):
                report(how, path, f"{found.st_size} {found.st_mtime_ns}")
        except Exception:
            pass  # It is a descriptor, or the call itself fails with the error that the app expects.
        finally:
            busy.discard(thread)

    def on_open(path, _mode, flags):
        note("write" if flags & (os.O_WRONLY | os.O_TRUNC) else "update" if flags & os.O_RDWR else "read", path)

    def on_list(path):
        # Looking for a module or a plugin lists every folder on the path.
        if not sys._getframe(2).f_globals.get("__name__", "").startswith(IMPORTERS):
            note("list", "." if path is None else path)

    def on_write(path, *_):
        note("write", path)

    def on_rename(old, new, *_):
        note("write", old)
        note("write", new)

    def on_connect(database):
        name = os.fsdecode(database)
        name = name[5:].split("?")[0] if name.startswith("file:") else name
        if name not in ("", ":memory:"):
            note("update", name)

    handlers = {"open": on_open, "os.listdir": on_list, "os.scandir": on_list, "os.rename": on_rename}
    handlers.update({"os.remove": on_write, "os.mkdir": on_write, "os.truncate": on_write, "sqlite3.connect": on_connect})

    def audit(event, args):
        if event in handlers:
            try:
                handlers[event](*args)
            except Exception:
                pass  # It would be raised in the app.

    class Stat:
        """`os.path.exists` and its kin raise no audit event. Unlike a function, this is not bound when a class holds it."""

        __module__ = "os"

        def __reduce__(self):
            return "stat"

        def __call__(self, path, **options):
            if options.get("dir_fd") is None:
                note("find", path)
            return real_stat(path, **options)

        def __getattr__(self, name):
            return getattr(real_stat, name)

    os.stat = Stat()
    # On Windows, newer Pythons answer these without `os.stat`.
    os.path.exists, os.path.isfile = genericpath.exists, genericpath.isfile
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if real_stat in able:
            able.add(os.stat)
    sys.addaudithook(audit)


def encode(message):
    try:
        line = json.dumps(message, default=plain, allow_nan=False)
    except ValueError:
        line = json.dumps(json.loads(json.dumps(message, default=plain), parse_constant=str))
    if len(line) > MAX_OUTPUT_MB * 2**20 and message["event"] != "hook":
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
    libraries = (__file__[: -len("py")], os.path.dirname(os.__file__), "<frozen")
    own = [frame for frame in frames if not frame.filename.startswith(libraries) and "-packages" not in frame.filename]
    place = f" ({os.path.basename(own[-1].filename)}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


class Refusal(Exception):
    """A message of ours, shown as it is."""


if __name__ == "__main__":
    main()
