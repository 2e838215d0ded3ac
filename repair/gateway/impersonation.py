"""The headers with which a request acts as another user."""

from urllib.parse import quote

from repair.bad_input import BadInput
from repair.gateway.kubeconfig import KubeContext
from repair.model.fields import Fields

#: What a header's name may hold besides letters and digits. The rest is escaped as in a URL.
_TOKEN_CHARACTERS = "!#$&'*+-.^_`|~"


def headers(context: KubeContext) -> list[tuple[str, str]]:
    user = Fields(context.user)
    name, uid, extra = user.text("as"), user.text("as-uid"), user.child("as-user-extra")
    found = [("Impersonate-Uid", uid)] if uid else []
    found += [("Impersonate-Group", group) for group in user.texts("as-groups")]
    found += [
        (f"Impersonate-Extra-{quote(str(key), _TOKEN_CHARACTERS)}", value)
        for key in extra.raw
        for value in extra.texts(key)
    ]
    # Leaving any of it out would act with other rights than were asked for.
    if user.mistyped:
        raise BadInput(f"the user of context {context.name!r} is malformed: {user.mistyped[0]} has the wrong type")
    if found and not name:
        raise BadInput("a group, a uid or extra fields can be impersonated only with a user; pass --as")
    found = [("Impersonate-User", name), *found] if name else []
    if odd := next((value for _, value in found if not value.isprintable()), None):
        raise BadInput(f"{odd!r} cannot be impersonated: it holds characters that a header cannot carry")
    # The HTTP library sends a header as Latin-1, and the server reads it as UTF-8.
    return [(key, value.encode().decode("latin-1")) for key, value in found]
