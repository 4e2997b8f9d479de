"""Small generated datasets with a pattern that a working model must find."""

import numpy as np
import pandas as pd
from PIL import Image

FIRST_DAY = pd.Timestamp("2024-01-01")
DAYS = 180
TEST_START = FIRST_DAY + pd.Timedelta(days=DAYS - 30)


def shop_tables(seed=0, customers=160, items=30):
    """Each customer keeps to one of three departments, and has three favourite items in it."""
    rng, rows = np.random.default_rng(seed), []
    for customer in range(customers):
        department = np.arange(customer % 3, items, 3)
        favourites = rng.choice(department, 3, replace=False)
        for day in [
            *rng.choice(DAYS, rng.integers(4, 14), replace=False),
            *([0, DAYS - 1] * (customer == 0)),
        ]:
            basket = [*rng.choice(favourites, 2), rng.choice(department), rng.integers(items)][
                : rng.integers(2, 5)
            ]
            rows += [
                (f"c{customer:03}", f"i{item:02}", FIRST_DAY + pd.Timedelta(days=int(day))) for item in basket
            ]
    numbers = np.arange(items + 1)
    item_table = pd.DataFrame(
        {
            "item": [f"i{item:02}" for item in numbers],
            "name": [f"Thing {item}" for item in numbers],
            "department": np.array(["garden", "kitchen", "toys"])[numbers % 3],
            "price": 1.5 + numbers,
        }
    )
    people = np.arange(customers)
    customer_table = pd.DataFrame(
        {
            "customer": [f"c{one:03}" for one in people],
            "region": np.array(["north", "south", "west"])[people % 3],
            "age": 20 + people % 50,
        }
    )
    return pd.DataFrame(rows, columns=["customer", "item", "date"]), item_table, customer_table


RANGES = "alpine beach city desert forest garden harbour island jungle kitchen lagoon meadow"
RANGES = [*RANGES.split(), "night", "ocean", "prairie", "river", "sunset", "tundra", "valley", "winter"]


def shop_of_tastes(customers=500):
    """Each customer keeps to two of 20 ranges of 8 products. A basket has 3 of one and a plain item."""
    rng, rows = np.random.default_rng(0), []
    for customer in range(customers):
        own = rng.choice(RANGES, 2, replace=False)
        for day in rng.choice(DAYS, 4, replace=False):
            basket = [
                f"{one}-{number}" for one in [rng.choice(own)] for number in rng.choice(8, 3, replace=False)
            ]
            date = FIRST_DAY + pd.Timedelta(days=int(day))
            rows += [(f"c{customer:03}", item, date) for item in (*basket, f"plain-{rng.integers(40)}")]
    sales = pd.DataFrame(rows, columns=["customer", "item", "date"])
    items = pd.DataFrame({"item": sorted(set(sales["item"]))})
    names = items["item"].str.replace("plain-", "Plain").str.replace(r"(.*)-", r"\1 \1no", regex=True)
    return sales, items.assign(name=names.str.capitalize())


def gallery_tables(seed=0, users=30, items=5, each=18):
    """A table and embeddings, in which each user's photos lie around that user's own direction."""
    rng = np.random.default_rng(seed)
    user, item = np.arange(users).repeat(each), rng.integers(items, size=users * each)
    embeddings = (
        rng.normal(size=(users, 24))[user]
        + rng.normal(size=(items, 24))[item]
        + rng.normal(size=(len(user), 24))
    )
    table = pd.DataFrame({"user": [f"u{one:02}" for one in user], "item": [f"r{one}" for one in item]})
    return table.assign(photo=[f"p{row:03}" for row in table.index]), embeddings.astype(np.float32)


def write_album(folder, users=6, each=8):
    """Image files in which each user has a colour, and their table."""
    rng, rows = np.random.default_rng(0), []
    for user, colour in enumerate(rng.integers(40, 215, (users, 3))):
        for number in range(each):
            pixels = (colour + rng.integers(-40, 40, (6, 8, 3))).astype(np.uint8)
            Image.fromarray(pixels).resize((80, 60)).save(folder / f"{user}-{number}.png")
            rows.append((f"u{user}", f"r{number % 4}", f"{user}-{number}.png"))
    pd.DataFrame(rows, columns=["user", "item", "photo"]).to_csv(folder / "photos.csv", index=False)
    return folder / "photos.csv"


def write_encoder(folder, architecture="test_resnet"):
    """A tiny timm model with random weights, saved as a user's local encoder would be."""
    import timm
    import torch
    from timm.models._hub import save_for_hf

    torch.manual_seed(0)
    save_for_hf(timm.create_model(architecture), folder, safe_serialization=True)
    return str(folder)


def write_text_encoder(folder, family="Siglip"):
    """A tiny SigLIP or CLIP model with random weights, which reads text letter by letter."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models

    def part(name):
        return getattr(transformers, family + name)

    torch.manual_seed(0)
    letters = {letter: number for number, letter in enumerate("_? abcdefghijklmnopqrstuvwxyz")}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(models.BPE(letters, [], unk_token="?")), pad_token="_"
    )
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    text = {"vocab_size": len(letters), "max_position_embeddings": 32, "bos_token_id": 0, "eos_token_id": 0}
    config = part("Config")(
        text_config=size | text, vision_config=size | {"image_size": 32, "patch_size": 16}
    )
    part("Model")(config).save_pretrained(folder)
    square = {"height": 32, "width": 32}
    pixels = part("ImageProcessor")(size=square, crop_size=square)
    part("Processor")(pixels, tokenizer).save_pretrained(folder)
    return str(folder)
