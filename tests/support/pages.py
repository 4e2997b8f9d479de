"""Reading what an AppTest page shows."""

import json
import re


def markup(page):
    """The page's HTML elements, and then the HTML that its components were handed."""
    handed = [
        json.loads(one.proto.json).get("html", "") for one in page.get("bidi_component") if one.proto.json
    ]
    return "\n".join([*(element.proto.body for element in page.get("html")), *handed])


def lead(page):
    return re.sub("<.*?>", "", re.search('<p class="wr-lead">(.*?)</p>', markup(page)).group(1))


def figures(page):
    return [json.loads(chart.proto.spec) for chart in page.get("plotly_chart")]


def standings(page):
    """A race's score and cost for each model, by its name."""
    rows = re.findall(r"<tr data-finish=.*?</b><span>(.*?)<.*?/td><td>(.*?)</td><td>(.*?)</td>", markup(page))
    return {name: (score, cost) for name, score, cost in rows}


def press(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception and not page.error


def view(page):
    """The choices in the browser's URL."""
    choices = page.session_state["visit"].view.choices
    return {key: values[0] if len(values) == 1 else list(values) for key, values in choices.items()}
