"""Replies whose subject is the markers themselves. The samples are model-written."""

import pytest

from chat.reasoning import Splitter, Start
from tests.chat.reasoning.fuzz import check
from tests.chat.reasoning.test_properties import steps

ANSWERS = [
    # Types and placeholders
    "Return a List<Thought> from the repository and map it to DTOs.",
    "In Rust, Vec<Thought> holds them, and Option<Thought> may be empty.",
    "The method returns Promise<Thought>, so await it.",
    "Change the field to Map<String, List<Thought>> and rebuild.",
    "Returns: Observable<Thinking>\nThrows: nothing",
    "接口返回List<Thought>即可，前端再做分页。",
    "Usage: note add <thought>\n\nAdds a thought to your journal.",
    "Run journal save <thought> --tag work to store it.",
    # Code outside code spans
    "Write <code><think></code> and <code></think></code> in HTML.",
    "Run sed 's/<think>.*<\\/think>//' on the file.",
    "Run sed 's/.*</think>//' to keep only the answer.",
    "The pattern /<think>[\\s\\S]*?<\\/think>/g removes the block.",
    "Use the regex <think>.*?</think> with DOTALL.",
    "Try <think>([\\s\\S]*?)</think> and read group 1.",
    "正则写成<think>(.*?)</think>就能取出思考内容。",
    "Set reasoning_end_str=</think> in the config and restart.",
    "Add an empty <think>\\n\\n</think> to the prompt to skip thinking.",
    "Qwen uses <think></think> when thinking is off.",
    "关闭思考后会输出空的<think></think>，这是正常的。",
    'Test it with strip("<think>plan</think>Hello") and expect Hello.',
    'Example:\n\n    raw = "Hi <think>plan</think> there"\n\nThat is the input.',
    # JSON strings
    '{"template": "assistant\\n<think>\\n"}',
    '{"text": "Hello <think>x</think> world", "n": 1}',
    '{\n  "output": "<think>\\nFirst add.\\n</think>\\n\\nIt is \\"4\\".",\n  "ok": true\n}',
    '[\n  "Done.</think>Yes",\n  "好。<think>再想想"\n]',
    '{"说明":"模型先思考。</think>之后是答案"}',
    # Tables, headings and lists
    "| Model | Opener | Closer |\n|---|---|---|\n| Qwen3 | <think>   | </think>  |\n| Mistral | [THINK] | [/THINK] |",
    "| Model | Closer |\n|---|---|\n| R1 | </think> |\n\nThat is all.",
    "|标记|含义|\n|---|---|\n|<think>|开始思考|\n|</think>|结束思考|",
    "### <think>\n\nOpens the reasoning.\n\n### </think>\n\nCloses it.",
    "Special tokens:\n- <think>\n- </think>\n- <tool_call>",
    "1. <think>: starts the reasoning\n2. </think>: ends it",
    "- <think>：思考开始\n- </think>：思考结束",
    "Closing tag: </think>\nOpening tag: <think>\nUse both.",
    "开始标签：<think>\n结束标签：</think>\n两者成对出现。",
    # Prose
    "The model emits <think>, reasons for a while, then emits </think> followed by the answer.",
    "If the reply never reaches </think>, raise max_tokens.",
    "Split on </think> and keep the last part.",
    "Your template already appends <think>\\n, so only </think> shows up in the output.",
    "Pass </think> as a stop sequence to get the reasoning alone.",
    "vLLM looks for </think> to decide where the answer begins.",
    "A stray </think> usually means that the template is wrong.",
    "Prefill the turn with <think>\nand the model will always reason.",
    "To cap the budget, inject </think> yourself after 2,000 tokens.",
    "Both <think>/</think> are single tokens in this vocabulary.",
    "在提示词末尾加上<think>可以强制模型思考。这样效果更好。",
    "用</think>分割字符串即可，取最后一段。",
    "模型先输出<think>表示开始，再输出</think>表示结束。",
    "只保留</think>之后的内容就行。",
    "如果没有</think>说明输出被截断了。",
    "可以把</think>设为停止词。",
    "模板里已经带了<think>，所以你只会看到</think>。",
    "检测到</think>时再开始向用户展示。",
    "建议按 </think> 切分，然后去掉首尾空白。",
    "其中<think>用于开始推理，</think>用于结束推理。",
]
# Each hides SECRET after something that looks like the end of reasoning, or like the start of a block.
REASONING = [
    "The prompt says to put it in <thinking>steps</thinking> first. SECRET.",
    "They want <thinking>Short steps.</thinking> before each reply. SECRET.",
    "The format is:\n<thinking>\nsteps\n</thinking>\nSECRET.",
    "SECRET. Their sample:\n<think>\nx\n</think>\n\nHello\n\nSECRET.",
    "Regex: <think>.*?</think> SECRET.",
    "Maybe re.sub(r'<think>(.+?)</think>\\s*', '', text) is enough. SECRET.",
    "Draft:\n```python\nanswer = raw.split('</think>')[-1]\n```\nSECRET.",
    "Draft:\n```text\n<think>\nplan\n</think>\nanswer\n```\nSECRET.",
    "The user asks why </think> shows up. SECRET.",
    "Why </think> shows up is the question. An example:\n<think>x</think>\nSECRET.",
    "Okay. </think> is what they see in the logs. SECRET.",
    "Two tags:\n<think> opens it\n</think> closes it\nSECRET.",
    "Their output ends with </think>\nSECRET.",
    'They pasted "done.</think>Hello" as the output. SECRET.',
    'The sample is {"text": "a</think>b"} here. SECRET.',
    "They see a bare </think>, which is odd. SECRET.",
    "Tags to strip: </think> </thinking> and others. SECRET.",
    "SECRET. I must wrap in <think> first. SECRET.",
    "SECRET. The reply has to start with <think>\nSECRET.",
    "SECRET use List<Thought> here.",
    "SECRET. A table:\n| R1 | </think> |\nSECRET.",
    "用户想知道</think>标签的作用。SECRET。",
    "用户问</think>是什么。SECRET。",
    "用户问为什么输出里有</think>，SECRET。",
    "嗯。</think>标签是结束标记。SECRET。",
    "首先，</think>出现了两次。SECRET。",
    "SECRET。用户问<think>是什么意思。SECRET。",
    "系统要求把步骤放在<thinking>步骤</thinking>里。SECRET。",
    "用户的输出是“好的</think>你好”。SECRET。",
    "先看<think>再看</think>最后看答案。SECRET。",
]
OPENINGS = [("<think>\n", Start.DIRECT), ("", Start.UNKNOWN), ("", Start.LIKELY_PREFILLED), ("", Start.PREFILLED)]


@pytest.mark.parametrize("before", ["", "<think>Plan.</think>\n\n", "Plan.\n</think>\n\n"])
@pytest.mark.parametrize("answer", ANSWERS)
def test_answer_is_kept_whole(answer, before):
    assert check(before + answer).answer == answer


@pytest.mark.parametrize(("opener", "start"), OPENINGS)
@pytest.mark.parametrize("reasoning", REASONING)
def test_reasoning_lasts_to_its_real_closer(reasoning, opener, start):
    for closer in ("\n</think>\n\n", "</think>"):
        assert check(f"{opener}{reasoning}{closer}A.", start=start)[:2] == ("A.", reasoning)
    if start is not Start.UNKNOWN:
        assert check(opener + reasoning, start=start, complete=False).answer == ""


@pytest.mark.parametrize(("opener", "start"), OPENINGS)
@pytest.mark.parametrize("closer", ["\n</think>\n\n", "</think>"])
@pytest.mark.parametrize(
    "reasoning",
    ["Plan.", "想好了。", "Wrap it in <think> first.", "Why </think> shows up.", "Use <think>.*?</think> here."],
)
def test_answer_after_an_ordinary_closer_does_not_wait(reasoning, closer, opener, start):
    assert Splitter(start).feed(f"{opener}{reasoning}{closer}It is twelve.").answer == "It is twelve."


@pytest.mark.parametrize(
    ("reasoning", "answer"), [("先判断季节", "建议带伞。"), ("Check the stock", " three are left.")]
)
def test_nor_does_one_after_reasoning_with_no_full_stop(reasoning, answer):
    assert Splitter(Start.DIRECT).feed(f"<think>{reasoning}</think>{answer}").answer == answer.strip()


@pytest.mark.parametrize("start", [Start.DIRECT, Start.UNKNOWN])
@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("It is 7<think>SECRET", "It is 7"),
        ("答案是七<think>再核对 SECRET", "答案是七"),
        ("Let me check<think> SECRET", "Let me check"),
        ("Answer: <think>\nSECRET", "Answer: "),
        ("好的，<think>再核对 SECRET", "好的，"),
        ("他说“好。”<think>再核对 SECRET", "他说“好。”"),
        ("Hello <think>SECRET. More.</think> world", "Hello  world"),
        ("Hello <think> SECRET. </think> world", "Hello  world"),
        ("Hello <think>\nSECRET.\n</think>\nworld", "Hello \nworld"),
        ("Sure<Thinking>SECRET</Thinking>.", "Sure."),
        ("结果<think>算一下 SECRET 对吧</think>的值是 4。", "结果的值是 4。"),
        ("Hi.<think></think>Bye.", "Hi.Bye."),
        ('He said "wait<think>SECRET</think>", then left.', 'He said "wait", then left.'),
        ("<think>算一下</think>结果是 12。\n<think>SECRET</think>完。", "结果是 12。\n完。"),
        ("\ufeff<think>SECRET</think>\r\n\r\nA.", "A."),
        ("\ufeffA.", "\ufeffA."),
    ],
)
def test_real_blocks_that_look_like_talk(text, answer, start):
    assert check(text, start=start).answer == answer


@pytest.mark.parametrize("unit", ["<think>算</think>字\n", "字<think>算</think>字", '["a <think> '])
def test_many_doubtful_markers_take_linear_work(unit):
    steps([unit * 9], Start.UNKNOWN)  # compiles the patterns
    assert steps([unit * 400], Start.UNKNOWN) < 2.5 * steps([unit * 200], Start.UNKNOWN)
