"""The words by which people say who someone is to them, in the languages that are read."""

# The first word of each line is the role, and the rest are other ways to say it.
_FAMILY = """
mother mum mom mam mummy mommy mama mutter madre mamá mãe mère maman 妈妈 妈 母亲 母 お母さん
father dad daddy papa vater padre papá pai père 爸爸 爸 父亲 父 お父さん
sister sis schwester hermana irmã sœur soeur 姐姐 妹妹 姐 妹 姉
brother bro bruder hermano irmão frère 哥哥 弟弟 哥 弟 兄
wife missus ehefrau frau esposa mujer mulher femme épouse 老婆 妻子 妻 嫁
husband hubby ehemann mann esposo marido mari 老公 丈夫 夫 旦那 主人
partner spouse fiancé fiancée fiance partnerin pareja compagnon compagne
girlfriend gf novia namorada copine 女朋友
boyfriend bf novio namorado copain 男朋友 彼氏
ex ex-wife ex-husband ex-girlfriend ex-boyfriend ex-partner 前任 前妻 前夫 元カレ 元カノ
son sohn hijo filho fils 儿子 息子
daughter tochter hija filha fille 女儿 娘
grandmother grandma gran granny nan nana oma abuela avó grand-mère mamie 奶奶 外婆 祖母
grandfather grandpa grandad granddad opa abuelo avô grand-père 爷爷 外公 祖父
grandson enkel nieto neto petit-fils 孙子
granddaughter enkelin nieta neta petite-fille 孙女
aunt auntie aunty tante tía tia
uncle onkel tío tio oncle
cousin cousine primo prima
nephew neffe sobrino sobrinho neveu 侄子 甥
niece nichte sobrina sobrinha nièce 侄女 姪
stepson
stepdaughter
stepmother stepmum stepmom
stepfather stepdad
mother-in-law schwiegermutter suegra sogra belle-mère 婆婆 岳母 義母
father-in-law schwiegervater suegro sogro beau-père 公公 岳父 義父
sister-in-law
brother-in-law
"""
_PETS = """
dog puppy pup hund perro perra cachorro cachorra cão chien chienne 狗 犬
cat kitten katze kater gato gata 猫
horse
rabbit bunny
parrot
"""
_OTHERS = """
friend mate buddy bestie freund freundin amigo amiga ami amie 朋友 友達
boss manager supervisor foreman chefin jefe jefa chefe 老板 上司
colleague coworker co-worker workmate teammate kollege kollegin colega collègue 同事 同僚
flatmate roommate housemate mitbewohner mitbewohnerin coloc 室友
neighbour neighbor nachbar nachbarin vecino vecina vizinho vizinha voisin voisine 邻居
landlord landlady
therapist counsellor counselor
doctor gp
teacher tutor
coach trainer
advisor adviser mentor
apprentice
client
cofounder co-founder
"""


def _roles(table: str) -> dict[str, str]:
    lines = (line.split() for line in table.strip().split("\n"))
    return {word: words[0] for words in lines for word in words}


ROLE_OF = _roles(_FAMILY) | _roles(_PETS) | _roles(_OTHERS)
FAMILIAR = frozenset([*_roles(_FAMILY).values(), *_roles(_PETS).values(), "friend"])
"""Those whom one calls by a pet name."""
PARTNERS = frozenset(["wife", "husband", "partner", "girlfriend", "boyfriend"])
OWNERS = (
    r"my|our|your|the|an?|mein\w{0,2}|unser\w{0,2}|mis?|nuestr[oa]|meu|minha|noss[oa]|mon|ma|notre"
)


def words_for(role: str) -> list[str]:
    return [word for word, each in ROLE_OF.items() if each == role]
