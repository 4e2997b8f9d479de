"""Whether the server's memory levels off: twenty sessions change pages for ten minutes, during a race.

They speak Streamlit's protocol, because twenty real browsers on the same cores leave the server mostly idle.
"""

import asyncio
import random
import sys
import time

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.racing import dashboard_with_race
from whyrec import jobs

SESSIONS, MINUTES = 20, int(sys.argv[1]) if len(sys.argv) > 1 else 10
PAGES = ("home", "photos", "recommendations", "clauses", "what_if", "shap", "lists", "efficiency")


async def draw(socket, page):
    await socket.send(BackMsg(rerun_script={"page_name": page.replace("home", "")}).SerializeToString())
    async for payload in socket:
        message = ForwardMsg.FromString(payload)
        kind, element = message.WhichOneof("type"), message.delta.new_element
        assert kind != "page_not_found", page
        assert not element.HasField("exception") and element.alert.format != Alert.ERROR, element
        if kind == "script_finished" and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            return
    raise ConnectionError("The server closed the session.")


async def wander(address, rng, drawn):
    url = f"{address.replace('http', 'ws')}/_stcore/stream"
    async with connect(url, max_size=None, ping_interval=None, proxy=None) as socket:
        while True:
            await draw(socket, page := rng.choice(PAGES))
            drawn.append(page)


async def soak(address, server):
    drawn, start = [], time.monotonic()
    async with asyncio.TaskGroup() as group:
        sessions = [
            group.create_task(wander(address, random.Random(seed), drawn)) for seed in range(SESSIONS)
        ]
        for _ in range(MINUTES):
            await asyncio.sleep(60)
            seconds, megabytes = time.monotonic() - start, server.memory_info().rss / 1e6
            print(f"{seconds:3.0f} s: {len(drawn):,} pages drawn, server {megabytes:,.0f} MB", flush=True)
        for session in sessions:
            session.cancel()


if __name__ == "__main__":
    with dashboard_with_race() as (address, server, race):
        jobs.submit(race)
        asyncio.run(soak(address, server))
