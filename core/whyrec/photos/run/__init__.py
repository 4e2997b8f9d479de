"""`PhotoRun`, the public face of a trained photo model. Each file here holds one topic's methods."""

from whyrec.photos.run.audience import AudienceMethods
from whyrec.photos.run.explanations import ExplanationMethods
from whyrec.photos.run.quality import QualityMethods
from whyrec.photos.run.ranking import RankingMethods


# The reference lists the methods of the last base first.
class PhotoRun(QualityMethods, AudienceMethods, ExplanationMethods, RankingMethods):
    """A model trained on photos, as `whyrec.train` gives it.

    A user is an id, or a newcomer as a list of photos. Each photo is one of the dataset's, a path, a PIL
    image or, where the dataset came with embeddings, an embedding. `data.users` and `data.items` list the
    ids.

    On a dataset with words, a user may also be a wish: a dict of "likes" and "dislikes", alone or with a
    "user" or some "photos". Each is a text, a list of texts, or a dict of each text's weight. At weight 1,
    one deviation in a photo's likeness to the words moves it by one deviation of the user's scores. Alone, a
    wish ranks by that likeness, whatever the model. A text that is not in the vocabulary needs the dataset's
    text encoder. What follows "no", "not" or "without" in a text is a dislike.
    """
