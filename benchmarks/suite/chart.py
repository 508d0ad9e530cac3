"""One SVG of the races: a panel for each, with bars of p99 lateness on a linear scale of its own."""

from html import escape

WIDTH, LEFT, BAR, ROW, MARGIN = 760, 250, 420, 24, 20
OURS, PEER, FLOOR, INK = "#1f6feb", "#8c959f", "#d0d7de", "#1f2328"
PANELS = {
    "jobs": (
        "{size:,} due at once, until the Job exists",
        {
            "basalt": "Basalt",
            "cronjob-tuned": "CronJob, 2,000 QPS and 64 workers",
            "cronjob": "CronJob, default",
            "floor-with-replicas": "Bare POSTs, while two replicas watch",
            "floor-with-ticks": "Floor: bare POSTs of the same Jobs",
            "floor": "Bare POSTs of Jobs with no tick",
        },
    ),
    "pods": (
        "{size:,} due at once, until the Pod may be scheduled",
        {
            "basalt": "Basalt",
            "basalt-from-cronjob": "Basalt, fromCronJob",
            "basalt-unstaged": "Basalt, stageAhead: 0s",
            "cronjob": "CronJob",
            "floor-with-claims": "Writing to CronJobs, and lifting gates",
            "floor": "Floor: lifting gates",
        },
    ),
    "queue": (
        "{size:,} due at once, until the message is in the queue",
        {
            "basalt-bullmq": "Basalt, bullmq",
            "schedulers": "BullMQ job schedulers",
            "floor": "Floor: a script that adds to a stream",
        },
    ),
    "worker": (
        "{size:,} due at once, until a BullMQ worker has the job",
        {
            "basalt-bullmq": "Basalt, bullmq",
            "schedulers": "BullMQ job schedulers",
            "floor-with-pushes": "The writes alone, at the slot",
            "floor": "Floor: jobs that are already queued",
        },
    ),
    "lone": ("One on an idle cluster, until the Job exists", {"basalt": "Basalt", "cronjob": "CronJob"}),
}


def _text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def _bar(y, name, label, seconds, longest):
    length = max(BAR * seconds / longest, 1)
    colour = OURS if name.startswith("basalt") else FLOOR if name.startswith("floor") else PEER
    figure = f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    return [
        _text(LEFT - 10, y, label, 'text-anchor="end"'),
        f'<rect x="{LEFT}" y="{y - 13}" width="{length:.1f}" height="17" rx="2" fill="{colour}"/>',
        _text(LEFT + length + 8, y, figure),
    ]


def draw(tables):
    heading, y = "Lateness after the slot, 99th percentile. Shorter is better.", 32
    parts = [_text(MARGIN, y, heading, 'font-size="16" font-weight="600"')]
    for table, (title, labels) in PANELS.items():
        rows = {name: tables[table][name] for name in labels if name in tables.get(table, {})}
        if not rows:
            continue
        size, *others = {row["size"] for row in rows.values()}
        if others:
            raise ValueError(f"the rows of {table} are of different sizes: run them again at one")
        y += ROW + 14
        parts.append(_text(MARGIN, y, title.format(size=size), 'font-weight="600"'))
        for name, row in rows.items():
            y += ROW
            parts += _bar(y, name, labels[name], row["p99"], max(each["p99"] for each in rows.values()))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + ROW}" width="{WIDTH}"'
            f' role="img" font-family="system-ui, sans-serif" font-size="13" fill="{INK}">',
            f"<title>{heading}</title>",
            '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
