"""Column names that suggest a role. Each pattern is used with `fullmatch`."""

import re

TARGET_NAME = re.compile(
    r"(?i)y|target|labels?|class|outcome|response|survived|标签|类别"
    r"|(class|target)[ _.]?(label|name)"
)
# These also name features: a passenger's class, a product's category.
AMBIGUOUS_TARGET_NAME = re.compile(r"(?i)class|类别")
LIKELY_QUANTITY_TARGET_NAME = re.compile(
    r"(?i).{0,30}(price|salary|wages?|sales|profit|revenue|charges|价格|房价|工资|销量|销售额)"
    r"|mpg|medv|yield|demand|quantity|quality|rating|score|成绩|分数"
)
LIKELY_LABEL_NAME = re.compile(
    r"(?i)species|variety|cultivar|diagnosis|quality|cluster|category|kind|type|grade|result"
    r"|churn|default|purchased|passed|admit(ted)?|spam|play|品种|种类|类型|等级|结果|好瓜|是否.{1,10}"
)
DEMOGRAPHIC_NAME = re.compile(r"(?i)sex|gender|性别")
SPLIT_NAME = re.compile(
    r"(?i)(is[ _.]?)?(train(ing)?|test)([ _.]?set)?|train[ _./]?test|split|fold|(sub|data)?set"
)
ENTITY_NAME = re.compile(
    r"(?i)(pupil|student|patient|subject|participant|respondent|person|customer|sample|case|item"
    r"|record|observation|serial|s\.?n|rank)([ _.]?(no|num|number)\.?)?|排名|名次|样本|学生"
)
QUANTITY_NAME = re.compile(
    r"(?i)(.{0,30}[ _.(-])?(year|month|week|day|hour|minute|second|time|age|experience|dose|size"
    r"|count|(bed|bath)?room|children|cylinder)s?([ _.(-].{0,30})?"
    r"|.{0,10}(年|月|周|天|小时|时间|年龄|工龄|年限|数|量)"
)
DATE_NAME = re.compile(r"(?i)(.{0,30}[ _.-])?(date|datum|day|dt)([ _.-].{0,30})?|.{0,10}日期")
