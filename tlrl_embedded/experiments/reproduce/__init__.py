"""The papers' experiments, from many seeds. A row is imported when it is first used."""

EXPERIMENTS = {
    "capture": f"{__name__}.two_layer:CAPTURE",
    "guidance": f"{__name__}.two_layer:GUIDANCE",
    "pursuit": f"{__name__}.pursuit:PURSUIT",
}
