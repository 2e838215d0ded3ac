"""Views of an Operator, the object in which OLM lists everything that has one operator's label."""

from repair.model.fields import Fields
from repair.model.olm import CSV_KIND, GROUP
from repair.model.resource import Kind, Resource, last_written
from repair.model.words import full_name


class OperatorSummary(Resource):
    """Its metadata. Its name is `PACKAGE.NAMESPACE`, cut to fit a label."""

    KIND = Kind("Operator", f"{GROUP}/v1", "operators", namespaced=False)
    METADATA_ONLY = True
    COUNTED = False

    def _read(self, top: Fields, meta: Fields) -> None:
        self.label = f"{GROUP}/{self.name}"
        self.phase_changed = last_written(meta)


class OperatorObject(OperatorSummary):
    METADATA_ONLY = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        refs = top.child("status").child("components").children("refs")
        self.components = [full_name(*map(each.text, ("kind", "namespace", "name"))) for each in refs]
        self.is_installed = any(each.text("kind") in (CSV_KIND, "Subscription") for each in refs)
        #: The kinds of its components, as kubectl takes them.
        self.kinds = sorted(
            {f"{each.text('kind').lower()}.{each.text('apiVersion').rpartition('/')[0]}".rstrip(".") for each in refs}
        )
