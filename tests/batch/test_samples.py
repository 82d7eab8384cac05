from harness import SAMPLES, reply

CODE = {
    "How many orders are": "len(orders)",
    "Which region": "orders.groupby('region').amount.sum().idxmax()",
    "paid orders": "orders.query('status == \"paid\"').amount.sum()",
    "was refunded": "100 * orders.status.eq('refunded').mean()",
    "latest order": "orders.date.max()",
    "three products": "list(orders.groupby('product').quantity.sum().nlargest(3).index)",
    "each status": "orders.status.value_counts()",
    "December": "s = orders.groupby(orders.date.dt.month).amount.sum()\ns[12] > s[11]",
    "trade segment": "trade = customers[customers.segment == 'trade'].customer_id\n"
    "orders[orders.customer_id.isin(trade)].amount.sum()",
    "customer list": "(~orders.customer_id.isin(customers.customer_id)).sum()",
    "哪家门店": "df.groupby('门店')['销售额'].sum().idxmax()",
    "绿茶的总销量": "df[(df['大区'] == '华东') & (df['品类'] == '绿茶')]['销量'].sum()",
    "各大区": "df.groupby('大区', as_index=False)['销售额'].sum()",
    "第一季度": "df[df['月份'].dt.quarter == 1]['销售额'].sum()",
}


def right_code(text):
    question = text.rpartition("Question: ")[2].partition("\n")[0]
    return reply(next(code for words, code in CODE.items() if words in question))


def test_right_code_gives_the_expected_values_of_the_sample_set(cli, model):
    model.replies = right_code
    done = cli("batch", SAMPLES / "questions.jsonl", "-o", "r.jsonl", "--fail-under", "100%")
    assert done.status == 0, done.out
    assert f"100.0% correct: {len(CODE)} of {len(CODE)}" in done.out
